"""The sandwich covariances of a panel model: Arellano's (1987), and White's."""

from typing import Any

import numpy as np

from pyreg.base.arguments import match_option
from pyreg.base.errors import DataError
from pyreg.fit.structures.absorption import cluster_meat, squared_lengths
from pyreg.report.tables import RMatrix


class PanelCovariance(RMatrix):
    """A covariance that knows whether its clusters are each "group" or each "time"."""

    _metadata = ["cluster"]  # noqa: RUF012
    cluster = "group"

    def lines(self) -> list[str]:
        return [*RMatrix(self).lines(), 'attr(,"cluster")', f'[1] "{self.cluster}"']


def panel_sandwich(fit: Any, type: str, method: str, cluster: str) -> PanelCovariance:
    kind = match_option("type", type, ("HC0", "sss", "HC1", "HC2", "HC3", "HC4"))
    method = match_option("method", method, ("arellano", "white1", "white2"))
    cluster = match_option("cluster", cluster, ("group", "time"))
    codes = (fit.panel.individuals if cluster == "group" else fit.panel.times).codes[fit.places]
    sizes, rows = np.bincount(codes), fit.nobs()
    count = np.count_nonzero(sizes)
    if count < 2 and (method == "arellano" or kind == "sss"):
        raise DataError(f"the panel has one {cluster}, but at least 2 clusters are needed")
    basis, errors = fit.solution.whitener().T @ fit.projected[:-1], fit.errors
    if fit.row_weights is not None:
        basis, errors = basis * np.sqrt(fit.row_weights), errors * np.sqrt(fit.row_weights)
    if kind in ("HC2", "HC3", "HC4"):
        hat = squared_lengths(basis.T)
        if hat.max() > 1 - 1e-10:
            raise DataError(f'{kind} is undefined, as a row has leverage one; use type="HC1"')
        errors = errors / (1 - hat) ** {"HC2": 0.5, "HC3": 1}.get(kind, np.minimum(4, hat * rows / fit.rank) / 2)
    if method == "white2":
        errors = np.sqrt(np.bincount(codes, errors**2)[codes] / sizes[codes])
    basis *= errors
    meat = cluster_meat(basis, codes) if method == "arellano" else basis @ basis.T
    if kind in ("HC1", "sss"):
        meat *= (rows if kind == "HC1" else (rows - 1) * count / (count - 1)) / (rows - fit.rank)
    names, inverse = fit.parameter_names, fit.solution.inverse
    covariance = PanelCovariance(inverse @ meat @ inverse.T, index=names, columns=names)
    covariance.cluster = cluster
    return covariance
