"""The fitting of a count part and a zero part, by maximum likelihood."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.special import gammaln

from pyreg.base.arguments import check_count, check_positive, match_option, quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, ConvergenceWarning, DataError, LimitError, SeparationWarning, warn
from pyreg.design.coding import build_design
from pyreg.design.frame import OFFSET, Frame
from pyreg.design.sources import FrameSource, Outcome, matrix_of, open_source
from pyreg.fit.call import CallLine
from pyreg.fit.capabilities import HasLikelihood, HasScores
from pyreg.fit.curve import CurveDesign
from pyreg.fit.estimates import LogLik
from pyreg.fit.linear import numeric_response
from pyreg.fit.model import Model
from pyreg.fit.structures.sides import HasSides, Side
from pyreg.language.terms import Grammar
from pyreg.models.fit import Fit
from pyreg.models.zero_counts.probabilities import binary, count
from pyreg.models.zero_counts.solver import PartColumns, Piece, maximise, measures, row_scores, search_as_r, used_by
from pyreg.numerics.families import binomial, poisson
from pyreg.numerics.least_squares import least_squares, unshift
from pyreg.numerics.links import LINKS
from pyreg.numerics.newton import Stopping
from pyreg.numerics.quasi_newton.stopping_short import Answer, exact_only, glm_start, is_worth_searching, sound_answer
from pyreg.numerics.threads import one_blas_thread

DISTRIBUTIONS = ("poisson", "negbin", "geometric")
MOST_CELLS = 200_000_000
# At a maximum the next step is nil; towards one at infinity, each step moves some predictor by much more than this.
_DRIFT = 0.01
_NEWTON, _BFGS = Stopping(500, 1e-12), Stopping(10_000, 2.0 ** (-52 / 1.6))


class ZeroCountLikelihood(Fit, HasSides, HasLikelihood, HasScores):
    """A subclass gives `subjects`, `pieces` and `log_shares`."""

    grammar = Grammar(parts=2)
    plumbing = "coef_of dists is_hurdle pieces subjects log_shares log_probabilities"
    residual_type = "response"
    is_hurdle: ClassVar[bool]

    def __init__(
        self, frame: Frame, call: CallLine, dist: str, link: str, control: Any, maxit: Any, reltol: Any, **more: Any
    ) -> None:
        super().__init__(frame, call, dist=dist, link=link, control=control, maxit=maxit, reltol=reltol, **more)
        self.dist, stoppings = match_option("dist", dist, DISTRIBUTIONS), _stoppings(control, maxit, reltol)
        self.link = match_option("link", link, ("logit", "probit", "cloglog", "cauchit", "log"))
        zero_dist = match_option("zero_dist", more.get("zero_dist", "binomial"), ("binomial", *DISTRIBUTIONS))
        if zero_dist != "binomial" and self.link != "logit":
            raise ArgumentError(f'link= is that of zero_dist="binomial"; {zero_dist!r} always has the log link')
        self.dists = {"count": self.dist, "zero": zero_dist}
        self.family_name, self._y, self._weights = self.dist, _counts(frame), self.weights_or_ones()
        self._zeros, self._positives = (np.flatnonzero(x & (self._weights > 0)) for x in (self._y == 0, self._y > 0))
        if not len(self._zeros):
            raise DataError(f"the response {frame.terms.response!r} has no zeros; use a poisson glm() or glm_nb()")
        if not len(self._positives):
            raise DataError(f"the response {frame.terms.response!r} is always zero, so there are no counts to model")
        self._lay_out()
        with np.errstate(all="ignore"), one_blas_thread(frame.rows * len(self.coefficient_names) > 8000):
            self._fit(*stoppings)
        self._log_thetas = {name: float(self._best[place]) for name, place in self._places.items()}

    def subjects(self, response: str) -> tuple[str, str]:
        """What the count part is the mean of, and what the zero part is the probability or the mean of."""
        raise NotImplementedError

    def pieces(self, counts: PartColumns, zeros: PartColumns) -> list[list[Piece]]:
        """The likelihood, in groups that share no parameter."""
        raise NotImplementedError

    def log_shares(self, etas: Mapping[str, Floats]) -> tuple[Floats, Floats]:
        """The log probability of a zero, and the log of what multiplies the count part's other probabilities."""
        raise NotImplementedError

    def _lay_out(self) -> None:
        self.sides, self.coefficient_names = {}, []
        for (name, dist), subject in zip(self.dists.items(), self.subjects(str(self.terms.response)), strict=True):
            frame, start = side_frame(self.frame, name), len(self.coefficient_names)
            design, is_chance = build_design(frame), dist == "binomial"
            self.coefficient_names += [f"{name}_{column}" for column in design.names]
            span = slice(start, len(self.coefficient_names))
            self.sides[name] = Side(frame, design, span, LINKS[self.link if is_chance else "log"], subject, is_chance)
        variables = self.sides["count"].design.variables | self.sides["zero"].design.variables
        self.design = CurveDesign(variables, self.call.function)
        if self.frame.rows * len(self.coefficient_names) > MOST_CELLS:
            raise LimitError(f"{len(self.coefficient_names):,} columns on these rows are too many for memory")

    def _bases(self) -> tuple[list[PartColumns], Floats, list[int]]:
        """Orthogonal columns for each part; the map from their coefficients to the model's; and those not aliased."""
        bases, roots, kept, start = [], [], [], 0
        for name, side in self.sides.items():
            weights = self._weights * (self._y > 0) if self.is_hurdle and name == "count" else self._weights
            if side.design.names:
                source = open_source(side.frame, side.design, lambda _, w=weights: Outcome(None, w))  # type: ignore[misc]
                solution = least_squares(source, _any_problem, 1e-7, needs_rss=False)[1]
            if not side.design.names or not solution.rank:
                raise DataError(f"the {name} part of the formula has nothing to estimate; give it an intercept")
            root = unshift(solution.whitener(), source.shift) * np.sqrt(weights.sum())
            rows = root.T @ matrix_of(side.frame, side.design).T
            bases.append(PartColumns(slice(start, start + solution.rank), rows, side.frame.offset))
            roots.append(root)
            kept += [side.span.start + j for j in solution.kept]
            start += solution.rank
        root = np.zeros((len(self.coefficient_names), start))
        for side, basis, own in zip(self.sides.values(), bases, roots, strict=True):
            root[side.span, basis.span] = own
        return bases, root[kept], kept

    def _start(self, counts: PartColumns, zeros: PartColumns, size: int) -> Floats:
        """A Poisson regression and a binary one, roughly fitted."""
        y, weights, start = self._y, self._weights, np.zeros(size)
        rows = self._positives if self.is_hurdle else np.flatnonzero(weights)
        share = weights[self._positives if self.is_hurdle else self._zeros].sum() / weights.sum()
        goal = np.log(y[rows] + 0.5) - (0 if counts.offset is None else counts.offset[rows])
        pieces = [Piece(partial(count, "poisson", y[rows]), rows, weights, [counts])]
        start[counts.span] = pieces[0].columns[0].rows @ (weights[rows] * goal) / weights[rows].sum()
        level = self.sides["zero"].link.function(np.array(share))
        if zeros.offset is not None:
            level = level - (zeros.offset.max() if self.link == "log" else zeros.offset)
        start[zeros.span] = zeros.rows @ (weights * level) / weights.sum()
        if self.is_hurdle:
            return start
        if self.link != "log":  # Its binary regression may end on the boundary, which is no place to start.
            pieces += [
                Piece(partial(binary, self.link, is_zero), own, weights, [zeros])
                for is_zero, own in ((True, self._zeros), (False, self._positives))
            ]
        return maximise(pieces, start, Stopping(3, 1e-3), self._constant).parameters

    def _fit(self, stopping: Stopping, for_bfgs: Stopping) -> None:
        bases, root, self._kept = self._bases()
        rank, shaped = len(root), [name for name, dist in self.dists.items() if dist == "negbin"]
        self._places = {name: rank + j for j, name in enumerate(shaped)}
        self._constant = 2 * float(gammaln(self._y + 1) @ self._weights)
        best, groups = self._start(bases[0], bases[1], rank + len(shaped)), self.pieces(*bases)
        self.iterations, self.converged, self.method = 0, True, "Newton"
        for group, constant in zip(groups, (self._constant, 0.0), strict=False):
            found = maximise(group, best, stopping, constant)
            # The last step has not been checked, and is long where the likelihood is flat.
            best = found.parameters - found.step * (found.drop < 1e-8 and np.abs(found.step).max() > 1e-4)
            self.iterations += len(found.deviances) - 1
            # As theta vanishes the likelihood creeps up a curved ridge, and more steps would gain nothing.
            self.converged &= found.converged or bool(found.drop < 1e-6 and (best[rank:] < -10).any())
        pieces = [piece for group in groups for piece in group]
        deviance, score, information = measures(pieces, best)
        self.loglik, self._best, self._root = -(deviance + self._constant) / 2, best, np.eye(len(best))
        self._root[:rank, :rank] = root
        sizes, directions = np.linalg.eigh(information)
        # A direction in which the likelihood is flat to rounding gets a huge variance, and spoils no other.
        inverse = directions / np.maximum(np.abs(sizes), 1e-15 * np.abs(sizes).max()) @ directions.T
        self._covariance, step = self._root @ inverse @ self._root.T, inverse @ score
        self.converged &= bool(score @ step < 1e-4 * max(1, 1e-6 * abs(self.loglik)))
        self.estimates = np.full(len(self.coefficient_names), np.nan)
        self.estimates[self._kept] = root @ best[:rank]
        self.n = len(self._zeros) + len(self._positives)
        self.df_residual = self.n - len(best)
        is_regular = not self._warn(step, bases, is_flat=sizes[0] < 1e-13 * sizes[-1]) and rank == len(self.estimates)
        if is_regular and is_worth_searching(self.frame.rows, len(best)):
            self._stop_short(groups, for_bfgs)

    def _stop_short(self, groups: list[list[Piece]], stopping: Stopping) -> None:
        to_own, size = np.linalg.inv(self._root), len(self._best)

        def attempt() -> Answer:
            start = np.concatenate([*map(self._glm_start, self.sides), np.zeros(len(self._places))])
            place, covariance, deviance, steps = np.zeros(size), np.zeros((size, size)), 0.0, 0
            for group, constant in zip(groups, (self._constant, 0.0), strict=False):
                used = used_by(group, size)
                found = search_as_r(group, to_own[:, used], start[used], stopping, constant)
                place[used], covariance[np.ix_(used, used)] = found.parameters, found.covariance
                deviance, steps = deviance + found.deviance, steps + found.iterations
            return Answer(place, covariance, deviance, steps)

        if answer := sound_answer(attempt, self._root @ self._best, self._covariance):
            self._best, self._covariance = to_own @ answer.parameters, answer.covariance
            self.estimates, self.loglik = answer.parameters[: len(self.estimates)], -answer.deviance / 2
            self.iterations, self.method = answer.iterations, "BFGS"

    def _glm_start(self, name: str) -> Floats:
        """pscl starts each part from a glm of all the rows."""
        side, y, family = self.sides[name], self._y, poisson()
        if name == "zero" and self.dists[name] in ("binomial", "geometric"):
            y, family = ((y > 0) == self.is_hurdle).astype(float), binomial(self.link)
        return glm_start(FrameSource(side.frame, side.design, Outcome(y, self._weights, side.frame.offset)), family)

    def refit_rows(self, positions: Integers) -> Model:
        with exact_only():
            return super().refit_rows(positions)

    def _warn(self, step: Floats, bases: list[PartColumns], is_flat: bool) -> bool:
        """Whether there was anything to warn of."""
        if not self.converged:
            cause = "a probability may have reached 1; try another link" if self.link == "log" else "raise maxit="
            warn(f"{self.call.function} did not converge in {self.iterations} iterations: {cause}", ConvergenceWarning)
            return True
        moving = [n for n, x in zip(self.sides, bases, strict=True) if np.abs(step[x.span] @ x.rows).max() > _DRIFT]
        is_doubtful = is_flat or bool(moving)
        for name, place in self._places.items():
            if abs(step[place]) > _DRIFT or abs(self._best[place]) > 18 or (name in moving and self._best[place] < -3):
                limit = "infinity: a Poisson fits as well" if self._best[place] > 0 else "zero, with the intercept"
                warn(f"the {name} part's theta runs off to {limit}", ConvergenceWarning)
                moving, is_flat = [each for each in moving if each != name or self._best[place] > 0], False
                is_doubtful = True
        self.runaway_sides = moving
        for name in moving:
            cause = "have no excess zeros, or only zeros" if name == "zero" and not self.is_hurdle else "are separated"
            warn(
                f"some rows {cause}, so coefficients of the {name} part run off to infinity; "
                "those with huge standard errors mean nothing, and a simpler formula may do",
                SeparationWarning,
            )
        if is_flat and not moving:
            warn("the data do not determine every coefficient: see the huge standard errors", SeparationWarning)
        return is_doubtful

    def logLik(self) -> LogLik:
        return LogLik(self.loglik, len(self._best), self.n)

    def covariance(self) -> Floats:
        whole = np.full((len(self.estimates),) * 2, np.nan)
        whole[np.ix_(self._kept, self._kept)] = self._covariance[: self.rank, : self.rank]
        return whole

    def estfun(self) -> Floats:
        """Theta is estimated too, so what its score explains of the coefficients' scores is taken out."""
        with np.errstate(all="ignore"):
            pieces = [piece for group in self.pieces(*self._bases()[0]) for piece in group]
            scores, information = row_scores(pieces, self._best, self.frame.rows), measures(pieces, self._best)[2]
        rank = self.rank
        explained = scores[:, rank:] / information.diagonal()[rank:] @ information[rank:, :rank]
        return np.linalg.solve(self._root[:rank, :rank].T, (scores[:, :rank] - explained).T).T


def _any_problem(block: Any) -> tuple[Floats, Floats | None]:
    return np.zeros(block.rows), block.weights


def side_frame(frame: Frame, name: str) -> Frame:
    """With no bar in the formula, the zero part has the same terms. `offset=` belongs to the count part alone."""
    if name == "count":
        return frame
    values = {label: frame.values[label] for label in frame.values if label != OFFSET}
    terms = frame.terms.parts[0] if frame.terms.parts else frame.terms
    return replace(frame, inputs=replace(frame.inputs, offset=None), terms=terms, values=values)


def _counts(frame: Frame) -> Floats:
    y = numeric_response(frame)
    cause = f"the response {frame.terms.response!r} should be counts: whole numbers, none of them negative"
    frame.refuse((y < 0) | (np.abs(y - y.round()) > 1e-7), cause, y)
    return y.round()


def _stoppings(control: Any, maxit: Any, reltol: Any) -> list[Stopping]:
    """For Newton's method and for BFGS, whose defaults differ."""
    if control is not None and not (isinstance(control, Mapping) and control.keys() <= {"maxit", "reltol"}):
        raise ArgumentError(f"control= should be a dict with any of {quoted(['maxit', 'reltol'])}")
    given = {"maxit": maxit, "reltol": reltol} | dict(control or {})
    checks: dict[str, Any] = {"maxit": check_count, "reltol": check_positive}
    chosen = {name: checks[name](name, value) for name, value in given.items() if value is not None}
    exact = replace(_NEWTON, **chosen)
    return [replace(exact, reltol=max(exact.reltol, 1e-14)), replace(_BFGS, **chosen)]
