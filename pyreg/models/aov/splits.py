"""A term's sum of squares, split among its contrasts."""

from collections.abc import Mapping
from itertools import product
from math import nan
from typing import Any

import numpy as np
from scipy.special import fdtrc

from pyreg.base.arguments import check_count, quoted
from pyreg.base.errors import ArgumentError
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.report.tables import AnovaTable


def split_table(fit: HasSumsOfSquares, table: AnovaTable, split: Any, expands: bool) -> AnovaTable:
    """`table`, with a row beneath a term for each of its parts."""
    parts, kept = _checked(fit, split), np.arange(len(fit.estimates))[fit.solution.kept]
    owners, terms = fit.design.assign[kept], dict(zip(fit.terms.labels, fit.terms.terms, strict=True))
    error = fit.deviance / fit.df_residual if fit.df_residual else nan
    labels, rows = [], []
    for label, row in zip(table.index, table.to_numpy().tolist(), strict=True):
        labels.append(label)
        rows.append(row)
        if label not in terms:
            continue
        own = np.flatnonzero(owners == fit.terms.labels.index(label) + 1)
        if label in parts:
            if (last := max(map(max, parts[label].values()))) >= len(own):
                raise ArgumentError(f"split= asks for contrast {last + 1} of {label!r}, which has {len(own)}")
            pieces = {name: own[places] for name, places in parts[label].items()}
        else:
            factors = {name: parts[name] for name in terms[label] if name in parts and expands}
            contrasts = _contrast_places(fit, owners[own[0]], {j: kept[j] for j in own.tolist()})
            pieces = _crossed(factors, contrasts) if factors else {}
        for name, columns in pieces.items():
            if df := len(columns):
                squares = (fit.solution.effects[columns] ** 2).sum()
                ratio = squares / df / error
                labels.append(f"  {label}: {name}")
                rows.append([df, squares, squares / df, ratio, fdtrc(df, fit.df_residual, ratio)])
    return AnovaTable.of(dict(zip(table.columns, np.transpose(rows), strict=True)), labels, ())


def _contrast_places(fit: HasSumsOfSquares, term: int, columns: dict[int, int]) -> dict[int, dict[str, int]]:
    """Which of each variable's contrasts, from 0, is in each of these columns of a term."""
    atoms = [atom for j in np.flatnonzero(fit.design.assign == term) for atom in fit.design.columns[j]]
    places = {atom: [each for each in dict.fromkeys(atoms) if each[0] == atom[0]].index(atom) for atom in set(atoms)}
    return {key: {atom[0]: places[atom] for atom in fit.design.columns[j]} for key, j in columns.items()}


def _crossed(factors: dict[str, dict[str, list[int]]], contrasts: dict[int, dict[str, Any]]) -> dict[str, Any]:
    """An interaction's columns for each combination of its factors' parts, the first varying fastest."""
    pieces = {}
    for backwards in product(*reversed(factors.values())):
        chosen = dict(zip(factors, reversed(backwards), strict=True))
        pieces[".".join(chosen.values())] = [
            j for j, own in contrasts.items() if all(own[name] in factors[name][part] for name, part in chosen.items())
        ]
    return pieces


def _checked(fit: HasSumsOfSquares, split: Any) -> dict[str, dict[str, list[int]]]:
    """The places of each part's contrasts, from 0."""
    if not isinstance(split, Mapping) or not all(
        hasattr(each, "items") and len(each) and all(np.size(places) for _, places in each.items())
        for each in split.values()
    ):
        raise ArgumentError('split= should name terms and their contrasts, as in {"dose": {"linear": 1, "rest": 2}}')
    if unknown := [label for label in split if label not in fit.terms.labels]:
        raise ArgumentError(f"split= names {quoted(unknown)}, but the terms are {quoted(fit.terms.labels)}")
    return {
        label: {
            str(name): sorted({check_count("split", place) - 1 for place in np.ravel(places).tolist()})
            for name, places in each.items()
        }
        for label, each in split.items()
    }
