"""Recipes and printed reports to and from the plain data of format 1, as vignettes/saving.md sets it out.

Every key and tag here is part of the format: a later version may add some, but must go on reading these.
"""

from collections.abc import Mapping, Sequence
from datetime import timedelta, timezone
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from pyreg.base.errors import UnsupportedError
from pyreg.base.type_names import type_name
from pyreg.design.coding import Variable
from pyreg.design.recipe import Recipe
from pyreg.language.deparse import deparse
from pyreg.language.parse import parse
from pyreg.language.terms import Terms, read_formula
from pyreg.report.base import Report
from pyreg.report.layout import Cells, frame_cells
from pyreg.report.markup import Part
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RMatrix
from pyreg.values.kinds import Factor, Logical, Matrix, Text
from pyreg.values.times import Clock

Document = dict[str, Any]


def tagged(value: Any, what: str) -> Any:
    """Something that a transform learned, or a constant of the formula."""
    if value is None or isinstance(value, str | bool | int | float | np.number | np.bool_):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiu":
        return value
    match value:
        case Clock(unit, zone, is_duration):
            name = zone and (getattr(zone, "key", None) or getattr(zone, "zone", None))
            if zone and not name and zone.utcoffset(None) is None:
                raise UnsupportedError(f"the time zone of {what} has no name, so the fit cannot be saved")
            zone = name or (zone and zone.utcoffset(None).total_seconds())
            return {"tag": "clock", "unit": unit, "zone": zone, "duration": is_duration}
        case Logical(codes):
            return {"tag": "logical", "codes": codes}
        case Text(codes, levels):
            return {"tag": "text", "codes": codes, "levels": levels}
        case Factor(codes, levels, ordered, None):
            return {"tag": "factor", "codes": codes, "levels": levels, "ordered": ordered}
        case Matrix(values, names):
            return {"tag": "matrix", "values": values, "names": names}
        case dict():
            return {"tag": "map", "items": [[tagged(key, what), tagged(x, what)] for key, x in value.items()]}
        case pd.Series() if value.dtype.kind in "fiu":
            return {"tag": "named", "values": value.to_numpy(float), "names": list(map(str, value.index))}
        case list() | tuple() | range():
            return {"tag": "list" if isinstance(value, list) else "tuple", "items": [tagged(x, what) for x in value]}
        case np.ndarray() | pd.Index() if value.ndim == 1:
            return tagged(value.tolist(), what)
    raise UnsupportedError(
        f"the formula uses {what}, a {type_name(value)}, which a saved fit cannot hold; write its numbers out"
    )


def untagged(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    match stored["tag"]:
        case "clock":
            zone = stored["zone"]
            zone = zone if zone is None else ZoneInfo(zone) if isinstance(zone, str) else timezone(timedelta(0, zone))
            return Clock(float(stored["unit"]), zone, stored["duration"])
        case "logical":
            return Logical(stored["codes"].astype(np.int8))
        case "text":
            return Text(stored["codes"], tuple(stored["levels"]))
        case "factor":
            return Factor(stored["codes"], tuple(stored["levels"]), stored["ordered"])
        case "matrix":
            return Matrix(stored["values"], stored["names"] and tuple(stored["names"]))
        case "map":
            return {untagged(key): untagged(item) for key, item in stored["items"]}
        case "named":
            return pd.Series(stored["values"], stored["names"])
        case "list" | "tuple" as tag:
            return (list if tag == "list" else tuple)(map(untagged, stored["items"]))
    raise ValueError(f"unknown tag {stored['tag']!r}")


def all_tagged(values: Mapping[str, Any]) -> Document:
    return {key: tagged(value, repr(key)) for key, value in values.items()}


def all_untagged(stored: Document) -> dict[str, Any]:
    return {key: untagged(value) for key, value in stored.items()}


def store_recipe(recipe: Recipe) -> Document:
    terms = recipe.terms
    return {
        "formula": deparse(terms.written.as_node()),
        "response": terms.response,
        "expressions": {label: deparse(node) for label, node in terms.variables.items()},
        "terms": terms.terms,
        "intercept": terms.intercept,
        "offsets": terms.all_offsets(),
        "offset_argument": recipe.offset and deparse(recipe.offset),
        "variables": {
            label: {"suffixes": v.suffixes, "levels": v.levels, "coding": v.coding, "matrix": v.is_matrix}
            for label, v in recipe.variables.items()
        },
        "learned": all_tagged(recipe.learned),
        "constants": all_tagged(recipe.constants),
        "ranges": recipe.ranges,
        "columns": recipe.columns,
        "response_columns": recipe.response_columns,
    }


def load_recipe(stored: Document) -> Recipe:
    nodes = {label: parse(text) for label, text in stored["expressions"].items()}
    products, written = tuple(map(tuple, stored["terms"])), read_formula(stored["formula"])
    labels, offsets = tuple(map(":".join, products)), tuple(stored["offsets"])
    variables = {
        label: Variable(tuple(v["suffixes"]), v["levels"] and tuple(v["levels"]), v["coding"], v["matrix"])
        for label, v in stored["variables"].items()
    }
    expect(nodes.keys() >= {*variables, *offsets}, "a variable has no expression")
    for v in variables.values():
        expect(v.coding is None or v.coding.shape == (len(v.levels or ()), len(v.suffixes)), "a coding's shape")
    return Recipe(
        Terms(stored["response"], nodes, products, labels, stored["intercept"], offsets, written),
        variables,
        all_untagged(stored["learned"]),
        {name: (float(low), float(high)) for name, (low, high) in stored["ranges"].items()},
        list(stored["columns"]),
        list(stored["response_columns"]),
        all_untagged(stored["constants"]),
        {},
        stored["offset_argument"] and parse(stored["offset_argument"]),
        None,
    )


def expect(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def store_table(table: Any) -> Document | None:
    """A Series or DataFrame of numbers."""
    if not isinstance(table, pd.Series | pd.DataFrame):
        return None
    columns = list(map(str, table.columns)) if isinstance(table, pd.DataFrame) else None
    return {"rows": list(map(str, table.index)), "columns": columns, "values": table.to_numpy(float)}


def load_table(stored: Document | None) -> Any:
    if stored is None:
        return None
    values, rows, columns = stored["values"], stored["rows"], stored["columns"]
    return PrintedSeries(values, rows, copy=True) if columns is None else RMatrix(values, rows, columns, copy=True)


def store_report(report: Any) -> Document:
    parts: list[Any] = []
    for part in type(report).parts(report) if isinstance(report, Report) else [repr(report)]:
        if isinstance(part, pd.DataFrame):
            part = type(part).cells(part) if hasattr(type(part), "cells") else frame_cells(part)
        if isinstance(part, Cells):
            cells = [list(map(str, column)) for column in part.columns]
            rows, columns = list(map(str, part.row_names)), list(map(str, part.column_names))
            parts.append({"rows": rows, "columns": columns, "cells": cells, "notes": list(part.notes)})
        else:
            parts.append(part)
    return {"text": repr(report), "parts": parts}


def load_parts(stored: Document) -> Sequence[Part]:
    expect(isinstance(stored["text"], str), "a report has no text")
    return [
        p if isinstance(p, str) else Cells(p["rows"], p["columns"], p["cells"], p["notes"]) for p in stored["parts"]
    ]
