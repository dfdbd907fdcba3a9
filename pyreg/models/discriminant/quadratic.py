"""Quadratic discriminants: each group has its own covariance."""

from math import sqrt
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, defaults_of
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError
from pyreg.design.frame import Frame
from pyreg.fit.call import CallLine
from pyreg.fit.structures.classification import Classification
from pyreg.models.discriminant.base import Discriminant
from pyreg.report.rounded import Slices


@checked
def qda(
    x: Any = None,
    grouping: Any = None,
    prior: Any = None,
    *,
    CV: bool = False,
    subset: Any = None,
    na_action: Any = None,
    formula: Any = None,
    data: Any = None,
) -> Any:
    """Classify by normal classes, each with its own covariance. The arguments are those of `lda`.

    >>> qda("Species ~ .", data("iris"), CV=True).class_.value_counts(sort=False).tolist()
    [50, 48, 52]
    """
    return QuadraticDiscriminant.requested("qda", dict(locals()), defaults_of(qda))


class QuadraticDiscriminant(Discriminant):
    """The result of `qda`. `scaling` spheres each group, and `ldet` holds their covariances' log determinants.

    >>> qda("Species ~ .", data("iris")).ldet.round(2).tolist()
    [-13.07, -10.87, -8.93]
    """

    def __init__(self, frame: Frame, call: CallLine, prior: Any) -> None:
        super().__init__(frame, call, prior)
        x, triangles = self._matrix(frame), []
        for k, (name, count) in enumerate(zip(self.classes, self._counts, strict=True)):
            if count <= x.shape[1]:
                raise DataError(f"the group {name!r} is too small for qda: {count} rows for {x.shape[1]} predictors")
            triangle = np.asarray(np.linalg.qr((x[self._codes == k] - self._means[k]) / sqrt(count - 1), mode="r"))
            least = 1e-7 * np.linalg.norm(triangle, axis=0) + 1e-12 * np.abs(self._means[k])
            if (aliased := np.abs(triangle.diagonal()) <= least).any():
                column = self._names[aliased.argmax()]
                raise DataError(f"in the group {name!r}, {column!r} is constant or follows from earlier columns")
            triangles.append(triangle)
        self._spheres = np.linalg.inv(triangles)
        self.ldet = np.array([2 * np.log(np.abs(triangle.diagonal())).sum() for triangle in triangles])

    @property
    def scaling(self) -> pd.DataFrame:
        columns = pd.MultiIndex.from_product([self.classes, range(1, len(self._names) + 1)])
        return Slices(np.hstack(list(self._spheres)), self._names, columns)

    def distances(self, x: Floats) -> Floats:
        gaps = ((x - mean) @ sphere for mean, sphere in zip(self._means, self._spheres, strict=True))
        return np.column_stack([np.einsum("ij,ij->i", gap, gap) for gap in gaps]) + self.ldet

    def left_out_distances(self) -> Floats:
        """By a rank-one change to the covariance of the row's own group."""
        distances, own = self.distances(self._matrix(self.frame)), (np.arange(self.N), self._codes)
        n, ldet = self._counts[self._codes], self.ldet[self._codes]
        share = (distances[own] - ldet) * n / (n - 1) ** 2
        if (share >= 1 - 1e-9).any():
            name = self.classes[self._codes[share.argmax()]]
            raise DataError(f"CV=True cannot leave out a row of {name!r}: without it the covariance is singular")
        ldet = ldet + np.log1p(-share) + len(self._names) * np.log((n - 1) / (n - 2))
        distances[own] = ldet + n * (n - 2) / (n - 1) * share / (1 - share)
        return distances

    def predict(self, newdata: Any = None, prior: Any = None) -> Classification:
        """Each row's `class_` and `posterior`."""
        frame = self.frame_on(newdata)
        return self._classified(frame, self.distances(self._matrix(frame)), self._checked_prior(prior))
