"""Rules to and from the plain data of format 1. As in `schema`, every key is part of the format."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyreg.design.coding import MOST_SQUARE_COLUMNS, Design, Variable
from pyreg.fit.rules import GroupKeys, Linear, Rule, Tuning
from pyreg.fit.structures.bases import Levels, Piecewise, Radial, Tensor
from pyreg.fit.structures.smooth_design import Smooth, SmoothDesign
from pyreg.models.saved.schema import Document, all_tagged, all_untagged, expect

_FORMS = ("link", "logits", "cuts", "expression", "discriminant", "none")


def store_rule(rule: Rule) -> Document:
    tuning = rule.tuning
    return {
        "form": rule.form,
        "link": rule.link,
        "predictors": {
            name: {"terms": p.design.coded, "intercept": p.design.intercept, "offsets": p.offsets}
            | {"coefficients": p.coefficients, "constant": p.constant, "shift": p.shift, "root": p.root}
            | {"groups": p.groups and _store_groups(p.groups), "centres": p.centres, "random": p.is_random}
            | {"smooths": [_store_smooth(smooth) for smooth in getattr(p.design, "smooths", ())]}
            for name, p in rule.predictors.items()
        },
        "expressions": dict(rule.expressions),
        "parameters": {name: np.atleast_1d(np.asarray(x, float)) for name, x in rule.parameters.items()},
        "learned": all_tagged(rule.learned),
        "columns": rule.columns and list(rule.columns),
        "tuning": tuning
        and {"argument": tuning.argument, "values": np.asarray(tuning.values, float), "named": dict(tuning.named)}
        | {"default": tuning.default, "between": tuning.between, "expected": tuning.expected},
        "places": dict(rule.places),
        "across": dict(rule.across),
        "picks": dict(rule.picks),
    }


def load_rule(stored: Document, variables: dict[str, Variable]) -> Rule:
    predictors = {}
    for name, p in stored["predictors"].items():
        coded = [tuple((label, bool(contrasts)) for label, contrasts in term) for term in p["terms"]]
        design = Design({label: variables[label] for term in coded for label, _ in term}, coded, p["intercept"], 0)
        if smooths := [_load_smooth(smooth, variables) for smooth in p.get("smooths", ())]:
            used = [label for smooth in smooths for label in (*smooth.variables, smooth.by) if label is not None]
            design = SmoothDesign(design, smooths, {label: variables[label] for label in used})
        arrays = [p["coefficients"], *(p[key] for key in ("shift", "root") if p[key] is not None)]
        expect(all(x.shape[0] == len(design.names) for x in arrays), "the coefficients do not match the terms")
        groups, centres = p.get("groups") and _load_groups(p["groups"]), p.get("centres")
        if groups:
            shape = (p["coefficients"] if centres is None else centres.T).shape
            expect(shape == (len(design.names), len(groups.keys)), "the groups do not match their effects")
        plain = Linear(design, p["coefficients"], p["constant"], p["offsets"], p["shift"], p["root"])
        predictors[name] = replace(plain, groups=groups, centres=centres, is_random=p.get("random", False))
    expect(stored["form"] in _FORMS, "an unknown form")
    t = stored["tuning"]
    tuning = t and Tuning(t["argument"], t["values"], t["named"], t["default"], t["between"], t.get("expected"))
    learned, expressions, parameters = all_untagged(stored["learned"]), stored["expressions"], stored["parameters"]
    rule = Rule(predictors, stored["form"], stored["link"], expressions, parameters, learned, stored["columns"], tuning)
    across = {name: (argument, values) for name, (argument, values) in stored.get("across", {}).items()}
    picks = stored.get("picks", {})
    expect(all(names and predictors.keys() >= set(names) for names in picks.values()), "an unknown predictor")
    return replace(rule, places=stored.get("places", {}), across=across, picks=picks)


def _store_groups(groups: GroupKeys) -> Document:
    keys = {"variables": groups.labels, "keys": list(groups.keys), "separator": groups.separator}
    return {"name": groups.name, **keys, "unseen": groups.unseen}


def _load_groups(stored: Document) -> GroupKeys:
    expect(0 < len(stored["keys"]) == len(set(stored["keys"])), "two groups have one key")
    return GroupKeys(stored["name"], tuple(stored["variables"]), stored["keys"], stored["separator"], stored["unseen"])


def _store_smooth(smooth: Smooth) -> Document:
    shape = {"label": smooth.label, "variables": smooth.variables, "width": smooth.width}
    return shape | {"by": smooth.by, "level": smooth.level, "basis": _store_basis(smooth.basis)}


def _load_smooth(stored: Document, variables: dict[str, Variable]) -> Smooth:
    """Its penalties did their work in the fit."""
    basis, labels, width = _load_basis(stored["basis"]), tuple(stored["variables"]), stored["width"]
    expect(variables.keys() >= set(labels), "a smooth of an unknown variable")
    expect(basis.at([np.zeros(0)] * len(labels)).shape == (0, width), "a smooth does not match its basis")
    return Smooth(stored["label"], labels, basis, width, (), 0, (), False, stored["by"], stored["level"])


def _store_basis(basis: Any) -> Document:
    match basis:
        case Piecewise(breaks, table, cyclic):
            return {"kind": "piecewise", "breaks": breaks, "table": table, "cyclic": cyclic}
        case Radial(knots, centre, order, weights):
            return {"kind": "radial", "knots": knots, "centre": centre, "order": order, "weights": weights}
        case Levels(count):
            return {"kind": "levels", "count": count}
    return {"kind": "tensor", "margins": list(map(_store_basis, basis.margins)), "mixture": basis.mixture}


def _load_basis(stored: Document) -> Any:
    match stored["kind"]:
        case "piecewise":
            expect(stored["table"].shape[:2] == (len(stored["breaks"]) + 1, 4), "a spline does not match its breaks")
            return Piecewise(stored["breaks"], stored["table"], stored["cyclic"])
        case "radial":
            expect(0 < stored["order"] <= len(stored["weights"]), "a spline does not match its order")
            return Radial(stored["knots"], stored["centre"], stored["order"], stored["weights"])
        case "levels":
            expect(0 <= stored["count"] <= MOST_SQUARE_COLUMNS, "too many levels")
            return Levels(stored["count"])
        case "tensor":
            return Tensor(tuple(map(_load_basis, stored["margins"])), stored["mixture"])
    raise ValueError(f"unknown basis {stored['kind']!r}")
