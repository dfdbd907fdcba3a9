"""Zero inflation (Lambert, 1992) and hurdles (Mullahy, 1986), as Zeileis, Kleiber and Jackman (2008) set them out."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.models.zero_counts.fit import ZeroCountFit
from pyreg.models.zero_counts.probabilities import binary, censored, count, inflated_zero, truncated
from pyreg.models.zero_counts.solver import PartColumns, Piece


@checked
def zeroinfl(
    formula: Any,
    data: Any = None,
    subset: Any = None,
    na_action: Any = None,
    weights: Any = None,
    offset: Any = None,
    dist: str = "poisson",
    link: str = "logit",
    control: Mapping[str, float] | None = None,
    *,
    maxit: int | None = None,
    reltol: float | None = None,
) -> ZeroCountFit:
    """Counts mixed with excess zeros. In "y ~ x | z", x predicts the counts and z the chance of an excess zero.

    With no bar, both parts have the same terms. `dist` is "poisson", "negbin" or "geometric"; `link` is "logit",
    "probit", "cloglog", "cauchit" or "log". `offset=` belongs to the counts; either part may have an `offset()`.
    `maxit` and `reltol` bound the search, which by default goes as far as R's or further.

    >>> round(zeroinfl("y ~ lbase + trt | 1", data("epil"), dist="negbin").theta, 2)
    3.05
    """
    return InflatedFit.called(zeroinfl, locals())


@checked
def hurdle(
    formula: Any,
    data: Any = None,
    subset: Any = None,
    na_action: Any = None,
    weights: Any = None,
    offset: Any = None,
    dist: str = "poisson",
    zero_dist: str = "binomial",
    link: str = "logit",
    control: Mapping[str, float] | None = None,
    *,
    maxit: int | None = None,
    reltol: float | None = None,
) -> ZeroCountFit:
    """In "y ~ x | z", z predicts whether a count is above zero, and x how large it then is.

    The arguments are those of `zeroinfl`. `zero_dist` may also be a distribution of counts, censored at one.

    >>> coef(hurdle("y ~ lbase", data("epil"))).round(2)["zero_lbase"].item()
    0.88
    """
    return HurdleFit.called(hurdle, locals())


class InflatedFit(ZeroCountFit):
    is_hurdle = False

    def subjects(self, response: str) -> tuple[str, str]:
        return f"{response} apart from excess zeros", "an excess zero"

    def pieces(self, counts: PartColumns, zeros: PartColumns) -> list[list[Piece]]:
        rows, weights, place = self._positives, self._weights, self._places.get("count")
        positive = Piece(partial(count, self.dist, self._y[rows]), rows, weights, [counts], place)
        not_excess = Piece(partial(binary, self.link, False), rows, weights, [zeros])
        zero = Piece(partial(inflated_zero, self.dist, self.link), self._zeros, weights, [zeros, counts], place)
        return [[positive, not_excess, zero]]

    def log_shares(self, etas: Mapping[str, Floats]) -> tuple[Floats, Floats]:
        excess, share = (binary(self.link, happened, etas["zero"]).value for happened in (True, False))
        zero = count(self.dist, None, etas["count"], self._log_thetas.get("count", 0.0)).value
        return np.logaddexp(excess, share + zero), share


class HurdleFit(ZeroCountFit):
    is_hurdle = True

    def subjects(self, response: str) -> tuple[str, str]:
        zero = f"{response} > 0" if self.dists["zero"] == "binomial" else f"of the count that decides if {response} > 0"
        return f"{response} before truncation at zero", zero

    def _hurdle(self, is_positive: bool) -> Any:
        dist = self.dists["zero"]
        return partial(binary, self.link, is_positive) if dist == "binomial" else partial(censored, dist, is_positive)

    def pieces(self, counts: PartColumns, zeros: PartColumns) -> list[list[Piece]]:
        rows, weights = self._positives, self._weights
        positive = Piece(
            partial(truncated, self.dist, self._y[rows]), rows, weights, [counts], self._places.get("count")
        )
        crossing = [
            Piece(self._hurdle(is_positive), own, weights, [zeros], self._places.get("zero"))
            for is_positive, own in ((True, rows), (False, self._zeros))
        ]
        return [[positive], crossing]

    def log_shares(self, etas: Mapping[str, Floats]) -> tuple[Floats, Floats]:
        shape = [self._log_thetas["zero"]] if "zero" in self._log_thetas else []
        zero, crossed = (self._hurdle(is_positive)(etas["zero"], *shape).value for is_positive in (False, True))
        return zero, crossed - censored(self.dist, True, etas["count"], self._log_thetas.get("count", 0.0)).value
