"""fixest's standard errors, with its default corrections for small samples (Berge, 2018)."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyreg.base.arguments import match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, DataWarning, UnsupportedError, warn
from pyreg.fit.structures.absorbed import Grouping
from pyreg.fit.structures.absorption import cluster_meat
from pyreg.fit.variables import one_sided, variables_on_rows
from pyreg.inference.sandwich.chosen import chosen_parameter_covariance
from pyreg.language.deparse import deparse
from pyreg.language.syntax import Name, Node
from pyreg.language.terms import Formula, read_formula
from pyreg.models.fixest.formulas import groupings_in

_KINDS = {
    **dict.fromkeys(["iid", "IID", "standard", "normal"], 0),
    **dict.fromkeys(["hetero", "HC1", "hc1", "white", "White"], -1),
    "cluster": 1,
    "twoway": 2,
    "threeway": 3,
    "fourway": 4,
}


class ChosenErrors(NamedTuple):
    """The covariance of the parameters, its name, and the degrees of freedom of t tests."""

    covariance: Floats
    name: str
    df: float


def _is_formula(given: Any) -> bool:
    return isinstance(given, Formula) or (isinstance(given, str) and "~" in given)


def cluster_terms(vcov: Any, cluster: Any, se: Any) -> list[dict[str, Node]]:
    """The variables of each way of clustering, if they are given by name."""
    if sum(given is not None for given in (vcov, cluster)) + (se is not None and cluster is None) > 1:
        raise ArgumentError("give only one of vcov=, cluster= and se=")
    if se is not None and cluster is not None and _KINDS[match_option("se", se, list(_KINDS))] < 1:
        raise ArgumentError(f"se={se!r} does not cluster, so it takes no cluster=")
    if _is_formula(vcov):
        if read_formula(vcov).lhs not in (None, Name("cluster"), Name("twoway")):
            raise UnsupportedError('vcov= is "iid", "hetero", "cluster", "twoway", "~ firm", a matrix or a function')
        cluster = vcov
    if isinstance(cluster, list | tuple) and 0 < len(cluster) <= 4 and all(isinstance(x, str) for x in cluster):
        cluster = " + ".join(cluster)
    if not isinstance(cluster, str | Formula):
        return []
    if not (terms := groupings_in(one_sided(cluster).rhs)):
        raise ArgumentError('cluster= names no variable; write it as in "~ firm"')
    return terms


def choose_errors(fit: Any, vcov: Any, cluster: Any, se: Any) -> ChosenErrors:
    known = {each.name: each for each in fit.groupings}
    ways = [known.get("^".join(term)) or _grouping(fit, term) for term in cluster_terms(vcov, cluster, se)]
    if not ways and cluster is not None:
        names = list(cluster) if isinstance(cluster, dict | pd.DataFrame) else []
        values = variables_on_rows(fit.frame, cluster, "cluster")
        ways = [Grouping(str(names[k]) if names else "cluster", [value]) for k, value in enumerate(values)]
    if ways:
        return _clustered(fit, ways)
    given = vcov if vcov is not None else se or "iid"
    if not isinstance(given, str):
        return ChosenErrors(chosen_parameter_covariance(fit, given).copy(), "Custom", fit.df_residual)
    count = _KINDS[match_option("vcov", given, list(_KINDS))]
    if count > 0:
        if not fit.groupings:
            raise ArgumentError(f'vcov={given!r} clusters by the fixed effects, but there are none; write "~ firm"')
        return _clustered(fit, fit.groupings[:count])
    if count == 0:
        return ChosenErrors(fit.unscaled_covariance() * (fit.iid_squares() / fit.df_residual), "IID", fit.df_residual)
    return ChosenErrors(white(fit) * (fit.nobs() / fit.df_residual), "Heteroskedasticity-robust", fit.df_residual)


def _grouping(fit: Any, term: dict[str, Node]) -> Grouping:
    text = " + ".join(map(deparse, term.values()))
    return Grouping("^".join(term), variables_on_rows(fit.frame, f"~ {text}", "cluster"))


def white(fit: Any) -> Floats:
    pulls = fit.unscaled_covariance() @ fit.estfun().T
    return pulls @ pulls.T


def _clustered(fit: Any, ways: list[Grouping]) -> ChosenErrors:
    """Effects that lie within the clusters cost no degrees of freedom."""
    rows, least, inverse = fit.nobs(), min(way.count for way in ways), fit.solution.inverse
    if least < 2:
        raise DataError("cluster= has the same value on every row, but at least 2 clusters are needed")
    scores = fit.solution.whitener().T @ fit.columns[:-1]
    scores *= fit.row_scores
    meat = np.zeros((fit.rank, fit.rank))
    for chosen in (chosen for count in range(len(ways)) for chosen in combinations(ways, count + 1)):
        cells = Grouping("", [way.codes.astype(float) for way in chosen]) if chosen[1:] else chosen[0]
        meat -= (-1) ** len(chosen) * cluster_meat(scores, cells.codes)
    nested = sum(each.count - 1 for each in fit.groupings if any(each.lies_within(way) for way in ways))
    covariance = inverse @ meat @ inverse.T * (least / (least - 1) * (rows - 1) / (fit.df_residual + nested))
    if len(ways) > 1 and fit.rank and np.linalg.eigvalsh(meat)[0] < -1e-10 * np.abs(meat).max():
        warn("the clustered covariance had negative eigenvalues, which were set to zero", DataWarning)
        sizes, directions = np.linalg.eigh(covariance)
        covariance = directions * sizes.clip(1e-16 * sizes.max()) @ directions.T
    return ChosenErrors(covariance, f"Clustered ({' & '.join(way.name for way in ways)})", least - 1)
