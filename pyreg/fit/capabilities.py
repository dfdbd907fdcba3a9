"""What a model may be able to do. A verb asks for one of these, never for a model.

They are plain base classes, as `isinstance` on a Protocol is slow. Those of fits by weighted least squares are in
`regression`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from math import inf, isnan, log
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from pyreg.base.arguments import checked, did_you_mean, quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, UnsupportedError
from pyreg.base.labels import label_index
from pyreg.design.coding import INTERCEPT, Design
from pyreg.design.frame import Frame
from pyreg.fit.estimates import Estimates, LogLik, Parm, delta_method, wald_quantile
from pyreg.fit.model import FormulaModel
from pyreg.fit.predictors import Predictor
from pyreg.fit.submodels.scores import Submodels
from pyreg.numerics.blocks import Block
from pyreg.numerics.categorical import Latent
from pyreg.numerics.least_squares import Solution, least_squares
from pyreg.numerics.links import Link
from pyreg.report.arrays import RVector
from pyreg.report.fits import coefficient_vector
from pyreg.report.markup import Part
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RMatrix


class HasEstimates(FormulaModel):
    """Sets `coefficient_names` and `estimates` (NaN where aliased), and gives `covariance`."""

    gives = "coefficients with a covariance"
    plumbing = """coefficient_names estimates covariance wald_df wald_estimates wald_test separated_terms parameters
        parameter_names parameter_covariance column_solution standard_errors"""
    estimates: Floats
    # The degrees of freedom of the t statistics; infinite for z statistics.
    wald_df: float = inf
    # The default form of a joint Wald test: "F" or "Chisq".
    wald_test: ClassVar[str] = "Chisq"
    converged = True
    separated_terms: Sequence[str] = ()

    def covariance(self) -> Floats:
        """The covariance of `estimates`, with NaN in the rows and columns of the aliased."""
        raise self.lacks("a covariance of its coefficients")

    @cached_property
    def coefficient_names(self) -> list[str]:
        return self.design.names

    @cached_property
    def rank(self) -> int:
        return len(self.parameters)

    @cached_property
    def df_residual(self) -> int:
        return self.nobs() - self.rank

    def nobs(self) -> int:
        """The number of rows that count in the fit."""
        return int(np.count_nonzero(self.weights_or_ones()))

    def wald_estimates(self) -> Estimates:
        """The coefficients with their standard errors. Override it to give each its own degrees of freedom."""
        return Estimates(self.coefficient_names, self.estimates, np.sqrt(self.covariance().diagonal()), self.wald_df)

    @cached_property
    def parameters(self) -> Floats:
        """All that was estimated: by default, the coefficients that are not aliased."""
        return self.estimates[~np.isnan(self.estimates)]

    @cached_property
    def parameter_names(self) -> list[str]:
        return [name for name, value in zip(self.coefficient_names, self.estimates, strict=True) if not isnan(value)]

    def parameter_covariance(self) -> Floats:
        kept = np.flatnonzero(~np.isnan(self.estimates))
        return self.covariance()[np.ix_(kept, kept)]

    def column_solution(self) -> Solution:
        """A least-squares problem on the columns of `source`, which shows how the aliased follow from the others."""
        return least_squares(self.source, _without_response, 1e-7, needs_rss=False)[1]

    @property
    def coefficients(self) -> Any:
        return PrintedSeries(self.estimates, index=label_index(self.coefficient_names), copy=True)

    @property
    def coef(self) -> Any:
        return self.coefficients

    @checked
    def vcov(self, complete: bool = True) -> pd.DataFrame:
        """The covariance of the coefficients; `complete=False` leaves out the aliased."""
        index = label_index(self.coefficient_names if complete else self.parameter_names)
        return RMatrix(self.covariance() if complete else self.parameter_covariance(), index, index, copy=True)

    def confint(self, parm: Parm = None, level: float = 0.95) -> Any:
        """Wald intervals."""
        return self.wald_estimates().intervals(parm, level)

    def measures(self) -> dict[str, float]:
        return {"n": self.nobs()}

    def shown_estimates(self) -> Estimates | None:
        return self.wald_estimates()

    def parts(self) -> Sequence[Part]:
        if not self.coefficient_names:
            return [*super().parts(), "No coefficients", ""]
        return [
            *super().parts(),
            "Coefficients:",
            coefficient_vector(self.coefficient_names, self.estimates.tolist()),
            "",
        ]


def _without_response(block: Block) -> tuple[Floats, Floats | None]:
    return np.zeros(block.rows), block.weights


def terms_of_columns(fit: HasEstimates, columns: Integers) -> list[str]:
    """The labels of the terms that have these columns, or that of the intercept if none has."""
    terms = dict.fromkeys(fit.design.assign[columns].tolist())
    return [fit.terms.labels[term - 1] for term in terms if term] or [INTERCEPT]


class HasLikelihood(HasEstimates):
    """Gives `logLik`."""

    gives = "a likelihood"
    plumbing = "likelihood_measures"

    def logLik(self) -> LogLik:
        raise NotImplementedError

    @property
    def has_density(self) -> bool:
        """Whether the likelihood is a density of a measurement, and not the probability of a count or a class."""
        return self.classes is None

    def AIC(self, k: float = 2) -> float:
        likelihood = self.logLik()
        return -2 * likelihood + k * likelihood.df

    def BIC(self) -> float:
        return HasLikelihood.AIC(self, log(self.logLik().nobs))

    def extractAIC(self, scale: float = 0, k: float = 2) -> Floats:
        """The number of parameters and the AIC, as `step` counts them."""
        if scale:
            raise self.lacks("a scale to fix")
        return np.array([self.logLik().df, HasLikelihood.AIC(self, k)]).view(RVector)

    def likelihood_measures(self) -> dict[str, float]:
        return {"logLik": float(self.logLik()), "AIC": HasLikelihood.AIC(self), "BIC": self.BIC()}

    def measures(self) -> dict[str, float]:
        return super().measures() | {"AIC": HasLikelihood.AIC(self), "BIC": self.BIC()}


class Mode(NamedTuple):
    """Something that `emmeans` can average: a function of a frame and the parameters, and the name of its values.

    Where it has several columns, they are the `levels` of one more variable of the grid, called `name`.
    A missing `df` counts as infinite, and prints as NA. `scale` names the values' scale if it is not the response's.
    """

    function: Callable[[Frame, Floats], Floats]
    label: str = "emmean"
    name: str | None = None
    levels: Sequence[str] = ()
    df: float = inf

    scale: str | None = None


class HasCurve(HasEstimates):
    """Gives `predicted_at`, from which the delta method finds the error of any prediction."""

    gives = "predictions with standard errors"
    plumbing = "predicted_at modes unknown_level"

    @property
    def unknown_level(self) -> str | None:
        """What it lacks, if its parameters and their errors describe only differences between rows."""
        return None

    def predicted_at(self, frame: Frame, parameters: Floats) -> Floats:
        """What `expected` would be on the rows of `frame` if these were the `parameters`."""
        raise NotImplementedError

    def modes(self) -> dict[str, Mode]:
        """What `emmeans` offers as `mode=`; the first is its default."""
        return {"response": Mode(self.predicted_at)}

    def expected(self, newdata: Any = None) -> Floats:
        return self.predicted_at(self.frame_on(newdata), self.parameters)

    def limits_on(self, newdata: Any, interval: str, level: float) -> tuple[Floats, Floats] | None:
        """Those of a probability are symmetric on its logit, which keeps them between 0 and 1."""
        if interval != "confidence":
            return None
        function = partial(self.predicted_at, self.frame_on(newdata))
        values, slopes = delta_method(function, self.parameters, self.parameter_covariance())
        half = wald_quantile(level, inf if self.classes else self.wald_df) * np.linalg.norm(slopes, axis=-1)
        if self.classes is None:
            return values - half, values + half
        with np.errstate(all="ignore"):
            half /= values * (1 - values)
            return expit(logit(values) - half), expit(logit(values) + half)


class HasLinearPredictor(HasCurve):
    """Has a coefficient for each column of `design`. `link` takes what it `predicts` to the linear predictor."""

    gives = "a linear predictor"
    plumbing = "link predicts predictor_on"
    # None stands for the identity.
    link: Link | None = None
    # As it reads before the name of the response: "mean", "median", "0.9 quantile of", "hazard of".
    predicts: str = "mean"

    def predictor_on(self, frame: Frame, parameters: Floats) -> Floats:
        """The linear predictor, with the offset."""
        coefficients = np.zeros(len(self.estimates))
        coefficients[~np.isnan(self.estimates)] = parameters
        predictor = Predictor(coefficients, float(self.source.shift @ coefficients))
        return (self.source if frame is self.frame else self.source.on(frame)).collect(predictor.eta)

    def predicted_at(self, frame: Frame, parameters: Floats) -> Floats:
        return self._unlinked(self.predictor_on(frame, parameters))

    def modes(self) -> dict[str, Mode]:
        return {"response": Mode(self.predicted_at, df=self.wald_df)}

    def _unlinked(self, eta: Floats) -> Floats:
        mean = eta if self.link is None else self.link.inverse(eta)[0]
        return mean if self.classes is None else np.column_stack([1 - mean, mean])

    def limits_on(self, newdata: Any, interval: str, level: float) -> tuple[Floats, Floats] | None:
        if interval != "confidence":
            return None
        function = partial(self.predictor_on, self.frame_on(newdata))
        eta, slopes = delta_method(function, self.parameters, self.parameter_covariance())
        half = wald_quantile(level, self.wald_df) * np.linalg.norm(slopes, axis=-1)
        ends = self._unlinked(eta - half), self._unlinked(eta + half)
        return np.minimum(*ends), np.maximum(*ends)


class HasLogits(HasCurve):
    """Has a coefficient for each column of `design` and each class but the first: its log odds against that one."""

    gives = "log odds of classes"
    classes: tuple[str, ...]


class HasCuts(HasCurve):
    """A latent score with slopes but no intercept, and `zeta`, the cuts between ordered classes."""

    gives = "cuts between ordered classes"
    plumbing = "latent"
    classes: tuple[str, ...]
    zeta: pd.Series
    method: str
    latent: Latent


class HasScores(HasEstimates):
    """Gives `estfun` and `bread`, as R's sandwich package defines them, for the `parameters`."""

    gives = "scores for a sandwich covariance"
    plumbing = "estfun bread score_blocks score_to_pull slope_mixture cluster_type"
    # The default type of `vcovCL`.
    cluster_type: ClassVar[str] = "HC0"

    def estfun(self) -> Floats:
        """Each row's term of the estimating equations."""
        raise NotImplementedError

    def bread(self) -> Floats:
        """The inverse of the mean slope of those terms. For maximum likelihood this default is right."""
        return self.frame.rows * self.parameter_covariance()

    def score_blocks(self) -> Iterable[Floats]:
        """The rows of `estfun`, some at a time, in any coordinates that keep their digits."""
        return [self.estfun()]

    def score_to_pull(self) -> Floats:
        """Takes a row of `score_blocks`, as a column, to that row's pull on the parameters."""
        return self.bread() / self.frame.rows

    def slope_mixture(self, weights: Floats) -> Floats:
        """Takes a row of `score_blocks` to this mixture of the columns of `estfun`."""
        return weights


class HasOwnSandwich(HasScores):
    """Answers `vcovHC` itself, as its package in R has other types or another default."""

    plumbing = "own_sandwich sandwich_options sandwich_words"
    # The arguments of `vcovHC`, beyond `type`, that it takes.
    sandwich_options: ClassVar[tuple[str, ...]] = ()
    # How `robust` describes the result, after "Standard errors are".
    sandwich_words = "robust to unequal variances"

    def own_sandwich(self, type: str | None) -> pd.DataFrame:
        raise NotImplementedError


class HasSubmodels(HasEstimates):
    """Gives `submodels`, for `step`, `drop1`, `add1` and likelihood ratio tests of terms."""

    gives = "terms that can be added and dropped"
    plumbing = "submodels refitted_submodels"

    def submodels(self, frame: Frame, design: Design) -> Submodels:
        """This kind of model on subsets of the columns of `design`."""
        raise NotImplementedError

    def refitted_submodels(self, frame: Frame, design: Design) -> Submodels:
        """Those of `stepAIC`, which holds no parameter fixed."""
        return self.submodels(frame, design)


class HasProfile(HasEstimates):
    """Gives `profile_limits`, which `confint` then prefers to Wald's."""

    gives = "a profile likelihood"
    plumbing = "profile_limits"

    def profile_limits(self, j: int, level: float) -> Floats:
        """The two limits of estimate `j`; NaN on a side where the profile does not reach one."""
        raise NotImplementedError


class HasParts(HasEstimates):
    """Several `fits` side by side, such as one for each response. Each takes the verbs that the whole cannot."""

    gives = "separate fits"
    fits: Mapping[str, Any]

    def __getitem__(self, name: str) -> Any:
        if name not in self.fits:
            near = did_you_mean(str(name), self.fits) or f"; it has {quoted(self.fits)}"
            raise ArgumentError(f"{name!r} is not a part of the fit{near}")
        return self.fits[name]

    def lacks(self, what: str) -> UnsupportedError:
        return super().lacks(f"{what}; take one of its parts, as in fit[{next(iter(self.fits))!r}]")
