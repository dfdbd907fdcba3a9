"""The capabilities of models whose rows are not independent."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.design.sources import matrix_of
from pyreg.fit.capabilities import HasEstimates


class HasCorrelatedRows(HasEstimates):
    """Models the errors' covariance, perhaps by `reml`, whose likelihood depends on the fixed effects."""

    gives = "a model of its errors' covariance"
    plumbing = "reml likelihood_basis"
    reml = False

    @property
    def likelihood_basis(self) -> str:
        """Likelihoods on different bases cannot be compared."""
        return "REML" if self.reml else "ML"


class HasRandomEffects(HasCorrelatedRows):
    """Its coefficients describe a typical group, about which the groups vary."""

    gives = "random effects"
    plumbing = "group_counts variance_shares random_variables random_part"

    @property
    def group_counts(self) -> dict[str, int]:
        """The number of levels of each grouping factor."""
        raise NotImplementedError

    @property
    def random_variables(self) -> list[str]:
        """The variables of the data that the random terms read."""
        raise NotImplementedError

    def random_part(self, newdata: Any) -> Floats:
        """What the groups add to the linear predictor; nothing for a new group, or a term that `newdata` lacks."""
        raise NotImplementedError

    def drop1(self, scope: Any = None, *, test: str = "none", k: float = 2, ddf: str = "lme4") -> Any:
        """Each fixed term dropped in turn."""
        raise NotImplementedError

    def variance_shares(self) -> dict[str, float] | None:
        """Each factor's intraclass correlation, if one number describes it."""
        raise NotImplementedError


class VaryingDf(float):
    """Degrees of freedom that depend on what is estimated: `of` gives them for rows that mix the coefficients."""

    of: Callable[[Floats], Floats]
    method: str

    @classmethod
    def by(cls, method: str, of: Callable[[Floats], Floats], residual: float) -> "VaryingDf":
        df = cls(residual)
        df.of, df.method = of, method
        return df


def why_likelihoods_differ(fits: Sequence[Any]) -> str | None:
    """Why the likelihoods of fits to the same rows cannot be ranked, to follow "these models"; None if they can."""
    bases = dict.fromkeys(fit.likelihood_basis if isinstance(fit, HasCorrelatedRows) else "ML" for fit in fits)
    if len(bases) > 1:
        return f"were fitted by {' and by '.join(bases)}"
    if len(kinds := dict.fromkeys(fit.likelihood_kind for fit in fits)) > 1:
        return f"have likelihoods of different kinds ({'; '.join(kinds)})"
    if "REML" in bases and not all(_same_columns(fits[0], fit) for fit in fits[1:]):
        return "were fitted by REML with different fixed effects"
    return None


def _same_columns(first: HasEstimates, second: HasEstimates) -> bool:
    if sorted(first.parameter_names) != sorted(second.parameter_names):
        return False
    mine, theirs = (np.sort(np.abs(matrix_of(fit.frame.sample, fit.design)).sum(axis=0)) for fit in (first, second))
    return mine.shape == theirs.shape and bool(np.allclose(mine, theirs))
