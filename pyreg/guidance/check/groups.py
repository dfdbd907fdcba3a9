"""Repeated measures: a column of the data whose groups of rows have residuals alike."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from pyreg.base.arrays import Integers
from pyreg.base.errors import ArgumentError, PyregError
from pyreg.design.frame import Frame
from pyreg.fit.variables import one_sided, variables_on_rows
from pyreg.guidance.check.errors import independence
from pyreg.guidance.check.findings import NOTE, OK, PROBLEM, Finding, FitRows, judge, python_text
from pyreg.guidance.prose import counted, number, p_text
from pyreg.language.deparse import deparse, name_text
from pyreg.language.syntax import variable_names
from pyreg.language.terms import Formula

# Fewer levels than this make a predictor that was left out, rather than a sample of groups.
_FEWEST_GROUPS = 8
# Groups matter once they widen the variance of a mean by this share.
_LEAST_WIDENING = 0.3
# Numbers label groups only under a name that says so.
_LABELS = re.compile(
    r"(?i:(^|[\W_])(id|subj(ect)?|patient|person|participant|firm|school|site|cluster|household|group)"
    r"([\W_]?(id|no|code))?$)|[a-z](ID|Id)$"
)


class RowGroups(NamedTuple):
    """`name` is R code, or empty for a vector that the user gave."""

    name: str
    codes: Integers
    p_value: float = 1.0
    correlation: float = 0.0
    widening: float = 0.0


def dependence(rows: FitRows, group: Any) -> Finding:
    """Within groups if the data have them, and otherwise along the order of the rows."""
    serial, found = independence(rows), _candidates(rows) if group is None else [_given(rows, group)]
    tested = [_tested(rows, grouping, len(found)) for grouping in found]
    if not tested:
        return serial
    worst = min(tested, key=lambda grouping: (grouping.p_value, -grouping.correlation))
    verdict = judge(worst.p_value, worst.widening, _LEAST_WIDENING)
    what, count = worst.name or "group", int(worst.codes.max()) + 1
    evidence = (
        f"Residuals that share a value of {what} ({counted(count, 'group')}) have a correlation of "
        f"{number(worst.correlation, 2)} ({p_text(worst.p_value)})."
    )
    remedy = f"robust({rows.name}, cluster={python_text('~ ' + worst.name) if worst.name else 'group'})"
    advice = (
        "These look like repeated measures, which make the standard errors too small. Cluster them, or add "
        f"(1 | {what}) to the formula in a mixed model from {'lmer' if rows.family is None else 'glmer'}()."
    )
    if "clustered" in (note := rows.fit.covariance_note or "") and worst.name in note and verdict != OK:
        verdict, advice = NOTE, "The clustered standard errors already allow for that."
        remedy = f"summary({rows.name})"
    elif verdict != PROBLEM and serial.verdict in (PROBLEM, NOTE):
        if np.count_nonzero(np.diff(worst.codes)) >= count:
            return serial
        advice = f"The rows come in runs of {what}, so cluster the standard errors by it."
        return Finding(serial.topic, serial.verdict, serial.evidence, advice, remedy, serial.size, serial.p_value)
    elif verdict == OK and group is None:
        return serial
    return Finding(serial.topic, verdict, evidence, advice * (verdict != OK), remedy, worst.correlation, worst.p_value)


def _codes(rows: FitRows, value: Any) -> Integers:
    return np.asarray(pd.factorize(getattr(value, "codes", value)[rows.used])[0])


def _given(rows: FitRows, group: Any) -> RowGroups:
    values = variables_on_rows(rows.fit.frame, group, "group")
    if len(values) > 1:
        raise ArgumentError(f"group= should be one variable, not {len(values)}")
    codes = _codes(rows, values[0])
    if not 0 < codes.max() < len(codes) - 1:
        raise ArgumentError("group= should make two or more groups, some of them of several rows")
    return RowGroups(deparse(one_sided(group).rhs) if isinstance(group, str | Formula) else "", codes)


def _candidates(rows: FitRows) -> list[RowGroups]:
    frame, found = rows.fit.frame, []
    for name in _label_columns(frame):
        with suppress(PyregError):
            codes = _codes(rows, variables_on_rows(frame, f"~ {name_text(name)}", "group")[0])
            if _FEWEST_GROUPS <= codes.max() + 1 <= len(codes) / 1.5:
                found.append(RowGroups(name_text(name), codes))
    return found


def _label_columns(frame: Frame) -> list[str]:
    table, names = frame.inputs.table, []
    response = variable_names(frame.terms.variables[str(frame.terms.response)])
    for name in () if table is None else (*table.names, *getattr(table, "levels", ())):
        with suppress(PyregError):
            if name not in response and (_LABELS.search(name) or not _is_numeric(table, name)):
                names.append(name)
    return names


def _is_numeric(table: Any, name: str) -> bool:
    """Asked of the source where it can be, as reading a column may copy it."""
    source = table.source
    column = source[table.keys[name]] if isinstance(source, pd.DataFrame) and name in table.keys else table.column(name)
    dtype = getattr(column, "dtype", None) if not isinstance(column, list) else np.asarray(column).dtype
    return getattr(dtype, "kind", "O") in "fiubmM"


def _tested(rows: FitRows, grouping: RowGroups, tests: int) -> RowGroups:
    """One-way analysis of variance of the residuals, and its intraclass correlation."""
    residuals, counts = rows.pearson - rows.pearson.mean(), np.bincount(grouping.codes)
    groups, total = len(counts), len(residuals)
    between = float((np.bincount(grouping.codes, residuals) ** 2 / counts).sum())
    within = max(float(residuals @ residuals) - between, 1e-12 * between)
    ratio = between / (groups - 1) / (within / (total - groups))
    size = (total - counts @ counts / total) / (groups - 1)
    correlation = max((ratio - 1) / (ratio - 1 + size), 0.0)
    p_value = min(float(fdtrc(groups - 1, total - groups, ratio)) * tests, 1.0)
    return grouping._replace(p_value=p_value, correlation=correlation, widening=(size - 1) * correlation)
