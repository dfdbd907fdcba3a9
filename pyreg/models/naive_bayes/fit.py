"""The naive Bayes classifier, as the naivebayes package fits and prints it."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy

from pyreg.base.arguments import check_positive, checked, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, DataWarning, warn
from pyreg.design.coding import Design, Variable
from pyreg.design.frame import Frame
from pyreg.design.from_columns import RESPONSE, as_columns, formula_or_columns
from pyreg.design.inputs import Inputs
from pyreg.fit.call import CallLine, argument_spellings
from pyreg.fit.classifier import Classifier
from pyreg.language.syntax import Name
from pyreg.models.naive_bayes.tables import RULE, Categorical, Conditional, Gaussian, Kernel, Poisson, kernel_curve
from pyreg.report.base import Report
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, round_to
from pyreg.report.printed import OneWayTable
from pyreg.values.convert import as_numbers, is_missing, to_value
from pyreg.values.kinds import Factor, Logical

_DEFAULTS = {"laplace": 0, "usekernel": False, "usepoisson": False}
_TITLE = " Naive Bayes ".center(80, "=")
_TABLES_SHOWN = 5


@checked
def naive_bayes(
    x: Any = None,
    y: Any = None,
    prior: Any = None,
    laplace: float = 0,
    usekernel: bool = False,
    usepoisson: bool = False,
    subset: Any = None,
    *,
    formula: Any = None,
    data: Any = None,
) -> "NaiveBayes":
    """Classify as if the predictors were independent within each class. Give a formula and its data, or `x` and `y`.

    A factor is categorical, smoothed by `laplace`. A number is Gaussian, or has a kernel density with `usekernel`; an
    integer column is Poisson with `usepoisson`. A missing value leaves out only that predictor for that row.

    >>> fit = naive_bayes("Species ~ .", data("iris"))
    >>> predict(fit, data("iris").loc[[51]], type="prob").round(3).to_numpy().tolist()
    [[0.0, 0.802, 0.198]]
    """
    options = {"prior": prior, "laplace": laplace, "usekernel": usekernel, "usepoisson": usepoisson}
    given = {"x": x, "y": y, **options, "subset": subset, "formula": formula, "data": data}
    spelt = argument_spellings("naive_bayes", given, _DEFAULTS)
    inputs = classifier_inputs(x, y, formula, data, subset)
    if inputs.formula.lhs == Name(RESPONSE):
        return NaiveBayes.build(inputs, CallLine("naive_bayes.default", spelt), **options)
    arguments = {"formula": inputs.formula, "data": spelt["y"] or spelt["data"]}
    arguments |= {name: spelt[name] for name in (*options, "subset")}
    return NaiveBayes.build(inputs, CallLine("naive_bayes.formula", arguments), **options)


def classifier_inputs(x: Any, y: Any, formula: Any, data: Any, subset: Any) -> Inputs:
    """Read a formula, given first or by name, and its data; or `x` and `y`."""
    if formula is not None and x is not None:
        raise ArgumentError("give either formula= or x=; the data go in data=")
    return formula_or_columns(x if formula is None else formula, y, data, _column_name, subset=subset)


class NaiveBayes(Classifier):
    """`prior` holds the classes' probabilities, and `tables` each predictor's distribution within them.

    >>> isinstance(naive_bayes("Species ~ .", data("iris")), NaiveBayes)
    True
    """

    def __init__(
        self, frame: Frame, call: CallLine, prior: Any, laplace: float, usekernel: bool, usepoisson: bool
    ) -> None:
        super().__init__(frame, call, prior=prior, laplace=laplace, usekernel=usekernel, usepoisson=usepoisson)
        self.laplace = check_positive("laplace", laplace, or_zero=True)
        self.usekernel, self.usepoisson = bool(usekernel), bool(usepoisson)
        weights = self.counts if prior is None else as_numbers(to_value(prior, "prior"), "prior")
        if len(weights) != len(self.classes) or not ((weights >= 0).all() and 0 < weights @ self.counts < np.inf):
            raise ArgumentError(f"prior= should be one probability for each of {quoted(self.classes)}, in that order")
        self._prior = weights / weights.sum()
        labels = dict.fromkeys(label for term in frame.terms.terms for label in term)
        with np.errstate(all="ignore"):  # a class with no rows has no distribution
            self._conditionals = {label: self._learn(label) for label in labels}
        variables = {label: Variable(("",), getattr(c, "levels", None)) for label, c in self._conditionals.items()}
        self.design = Design(variables, (), False, frame.rows)

    @property
    def levels(self) -> list[str]:
        return list(self.classes)

    @property
    def prior(self) -> pd.Series:
        return OneWayTable.of(self._prior.copy(), pd.Index(self.classes), self.options["prior"] is None)

    @property
    def tables(self) -> dict[str, Any]:
        return {conditional.name: conditional.table() for conditional in self._conditionals.values()}

    def predict(self, newdata: Any = None, type: str = "class", threshold: float = 0.001, eps: float = 0) -> Any:
        """The likeliest "class", or each class's "prob".

        As in R, `threshold` replaces a density of zero; and a Gaussian's sd, or another's density, of `eps` or less.
        Unlike in R, a number's density of zero never counts for more than another class's density there.
        """
        kind, frame = match_option("type", type, ("class", "prob")), self.frame_on(newdata)
        scores = self._log_joint(
            frame, check_positive("threshold", threshold), check_positive("eps", eps, or_zero=True)
        )
        if kind == "class":
            return self.classes_at(frame, scores.argmax(axis=0))
        return frame.label(_normalised(scores), self.classes)

    def expected(self, newdata: Any = None) -> Floats:
        return _normalised(self._log_joint(self.frame_on(newdata), 0.001, 0))

    def frame_on(self, newdata: Any, with_response: bool = False) -> Frame:
        as_given = newdata is None or isinstance(newdata, Inputs | Frame)
        return super().frame_on(newdata if as_given else as_columns(newdata, _column_name, "newdata"), with_response)

    def summary(self) -> "NaiveBayesSummary":
        """The sizes, the kinds of distribution and the prior."""
        return NaiveBayesSummary(self, Counter(conditional.kind for conditional in self._conditionals.values()))

    def parts(self) -> list[Part]:
        gap, conditionals = ["", f"{RULE} ", " "], list(self._conditionals.values())
        lines = ["", _TITLE, "", "Call:", repr(self.call), *gap, f"Laplace smoothing: {format_number(self.laplace)}"]
        lines += [*gap, "A priori probabilities: ", *self.prior.lines(), *gap, "Tables: ", ""]
        for conditional in conditionals[:_TABLES_SHOWN]:
            lines += [*conditional.lines(conditional is conditionals[0]), ""]
        if (hidden := len(conditionals) - _TABLES_SHOWN) > 0:
            lines += [RULE, "", f"# ... and {hidden} more table{'s' * (hidden > 1)}", ""]
        return ["\n".join([*lines, RULE, ""])]

    def _learn(self, label: str) -> Conditional:
        value, node, count = self.frame.values[label], self.terms.variables[label], len(self.classes)
        name = node.id if isinstance(node, Name) else label
        if isinstance(value, Factor | Logical):
            levels = value.levels if isinstance(value, Factor) else ("FALSE", "TRUE")
            width = len(levels) + 1  # the first column gathers the missing
            cells = np.bincount(self.codes * width + value.codes + 1, minlength=count * width).reshape(count, width)
            smoothed = cells[:, 1:] + self.laplace
            self._refuse_sparse(name, smoothed.sum(axis=1) > 0, "no value")
            if not smoothed[self.counts > 0].all():
                warn(f"a level of {name!r} never occurs in some class; laplace=1 would smooth that", DataWarning)
            return Categorical(name, self.classes, levels, smoothed / smoothed.sum(axis=1, keepdims=True))
        x, codes, counts = as_numbers(value, repr(name)), self.codes, self.counts
        if not np.isfinite(x).all():
            self.frame.refuse(np.isinf(x), f"{name!r} has infinite values")
            x, codes = x[~np.isnan(x)], codes[~np.isnan(x)]
            counts = np.bincount(codes, minlength=count)
        sums = np.bincount(codes, x, count)
        if self.usepoisson and isinstance(node, Name) and _holds_integers(self.frame.inputs.lookup(name)):
            self._refuse_sparse(name, counts > 0, "no value")
            if (x < 0).any():
                raise DataError(f"{name!r} has negative values, so it cannot be Poisson; store it as floats")
            return Poisson(name, self.classes, (sums + self.laplace) / counts)
        self._refuse_sparse(name, counts > 1, "fewer than the two values that a spread needs")
        if self.usekernel:
            curves = {level: kernel_curve(x[codes == j]) for j, level in enumerate(self.classes) if counts[j]}
            return Kernel(name, self.classes, curves)
        # A second pass makes the mean of equal values exact, and so their spread exactly zero.
        means = sums / counts
        means += np.bincount(codes, x - means[codes], count) / counts
        squares = np.bincount(codes, (x - means[codes]) ** 2, count)
        return Gaussian(name, self.classes, means, np.where(counts > 0, np.sqrt(squares / (counts - 1)), np.nan))

    def _refuse_sparse(self, name: str, enough: Any, lack: str) -> None:
        if len(short := np.flatnonzero(~enough & (self.counts > 0))):
            raise DataError(f"in the class {self.classes[short[0]]!r}, {name!r} has {lack}; drop one or merge classes")

    def _log_joint(self, frame: Frame, threshold: float, eps: float) -> Floats:
        """Classes by rows."""
        scores = np.zeros((len(self.classes), frame.rows))
        for label, conditional in self._conditionals.items():
            value = frame.values[label]
            x = value.codes if isinstance(value, Factor | Logical) else as_numbers(value, label)
            with np.errstate(all="ignore"):
                logs, coded = conditional.log_densities(x, threshold, eps), isinstance(conditional, Categorical)
            if coded and frame.incomplete is not None:  # new rows come with their missing levels filled in
                value = frame.inputs.evaluate(self.terms.variables[label], frame.inputs.environment(frame.learned))
            floor = -np.inf if isinstance(conditional, Gaussian) or not eps else np.log(eps)
            if (small := logs <= floor).any():
                stand_in = np.log(threshold)
                if not coded and floor == -np.inf:  # No density at all must not count for more than a small one.
                    stand_in = logs.min(axis=0, where=np.isfinite(logs), initial=stand_in)
                logs = np.where(small, stand_in, logs)
            if (missing := is_missing(value)).any():
                logs[:, np.broadcast_to(missing, frame.rows)] = 0
            scores += logs
        scores += xlogy(1, self._prior)[:, None]
        scores[self.counts == 0] = -np.inf
        return scores


class NaiveBayesSummary(Report):
    """The outline of a naive Bayes model."""

    def __init__(self, fit: NaiveBayes, kinds: Counter[str]) -> None:
        self.fit, self.kinds = fit, kinds

    def lines(self) -> list[str]:
        fit, order = self.fit, ("Bernoulli", "Categorical", "Poisson", "Gaussian", "KDE")
        facts = {"Call": repr(fit.call).replace("\n", " "), "Laplace": format_number(fit.laplace)}
        sizes = {
            "Classes": len(fit.classes),
            "Samples": fit.frame.rows + fit.frame.omitted,
            "Features": self.kinds.total(),
        }
        lines = ["", f"{_TITLE} ", " ", *[f"- {name}: {fact} " for name, fact in (facts | sizes).items()]]
        lines += ["- Conditional distributions: ", *[f"    - {k}: {self.kinds[k]}" for k in order if k in self.kinds]]
        shares = [f"    - {name}: {format_number(round_to(share, 4))}" for name, share in fit.prior.items()]
        return [*lines, "- Prior probabilities: ", *shares, "", f"{RULE} "]


def _column_name(position: int) -> str:
    return f"V{position}"


def _holds_integers(column: Any) -> bool:
    return pd.api.types.infer_dtype(column) == "integer"


def _normalised(scores: Floats) -> Floats:
    shares = np.exp(scores - scores.max(axis=0))
    return (shares / shares.sum(axis=0)).T
