"""Making and recoding factors. Levels are learned at the fit, so one new row gets the codes that the fit gave."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pyreg.base.arguments import did_you_mean, quoted
from pyreg.base.arrays import Floats
from pyreg.formula import contrasts
from pyreg.formula.builtin import Site, builtin
from pyreg.formula.collation import sort_texts
from pyreg.formula.convert import as_factor, factor_from_codes, length, strings_of, text_from_codes, text_of
from pyreg.formula.deparse import deparse
from pyreg.formula.environment import Environment, Sample
from pyreg.formula.functions.summaries import range_of
from pyreg.formula.functions.texts import factor_in_unit, labelled, numbers_in
from pyreg.formula.functions.vectors import crossed, plain
from pyreg.formula.syntax import Call, Constant, Name, Node
from pyreg.formula.values import Factor, Logical, Matrix, Text, Value
from pyreg.report.numbers import format_significant


def with_levels(factor: Factor, levels: Sequence[str]) -> Factor:
    """`factor` recoded to `levels`. Values outside them follow as further levels, for the design to report."""
    if factor.levels == levels:
        return factor
    known = set(levels)
    unseen = [level for level in as_factor(factor).levels if level not in known]
    return replace(factor_from_codes(factor.codes, factor.levels, [*levels, *unseen]), ordered=factor.ordered)


def in_fitted_levels(value: Value, node: Node, env: Environment) -> Value:
    """A variable as the kind that it was at the fit: a factor with those levels, or else no factor."""
    key = "levels of " + deparse(node)
    if not env.frozen:
        env.learned[key] = (value.levels, value.ordered) if isinstance(value, Factor) else None
    elif env.learned.get(key):
        levels, ordered = env.learned[key]
        return replace(with_levels(as_factor(value), levels), ordered=ordered)
    elif key in env.learned and isinstance(value, Factor):
        return text_from_codes(value.codes, value.levels)
    return value


def _learned_factor(site: Site, x: Value, key: str = "", known_only: bool = False) -> Factor:
    """`factor(x)`, with the levels that occurred at the fit."""
    unit = site.time_unit(x)
    factor = factor_in_unit(x, unit)

    def learner(sample: Sample) -> tuple[str, ...]:
        parts = sample.map(lambda part: factor.levels if part is x else factor_in_unit(part, unit).levels)
        if len(parts) == 1:
            return parts[0]
        seen = dict.fromkeys(level for part in parts for level in part)
        if isinstance(x, Factor):
            return tuple(level for level in dict.fromkeys([*x.levels, *seen]) if level in seen)
        return tuple(sort_texts(seen) if unit or isinstance(x, Text | Logical) else sorted(seen, key=float))

    levels = site.env.learn(deparse(site.node) + key, learner, (site.node_of(x),), (x,))
    return _only_known(site, factor, levels) if known_only else with_levels(factor, levels)


def _only_known(site: Site, factor: Factor, levels: tuple[str, ...]) -> Factor:
    factor = with_levels(factor, levels)
    if len(factor.levels) > len(levels):
        site.fail(f"the fit saw no {quoted(factor.levels[len(levels) :])}; its levels are {quoted(levels)}")
    return factor


def _to_factor(site: Site, x: Value, key: str = "") -> Factor:
    return x if isinstance(x, Factor) else _learned_factor(site, x, key)


@builtin("factor", "ordered")
def _factor(
    site: Site,
    x: Value,
    levels: Value | None = None,
    labels: Value | None = None,
    exclude: Value | None = None,
    ordered: Value | None = None,
) -> Value:
    if levels is None:
        factor = _learned_factor(site, x, known_only=labels is not None)
    else:
        own, wanted = labelled(site, x), [level for level in strings_of(labelled(site, levels)) if level is not None]
        if len(set(wanted)) < len(wanted):
            site.fail("a level is given twice")
        factor = factor_from_codes(own.codes, own.levels, wanted)
        if own.levels and set(wanted).isdisjoint(own.levels) and not site.env.frozen:
            site.warn(f"no value is among the levels, so all are missing; the values are {quoted(own.levels, 6)}")
    if exclude is not None:
        excluded = set(strings_of(exclude))
        factor = factor_from_codes(factor.codes, [None if level in excluded else level for level in factor.levels])
    if any(name == "exclude" and arg is None for name, arg in zip(site.node.names, site.args, strict=True)):
        factor = _with_na_level(factor)
    if labels is not None:
        factor = factor_from_codes(factor.codes, _labels(site, labels, len(factor.levels), numbered=True))
    is_ordered = site.name == "ordered" or (isinstance(x, Factor) and x.ordered)
    return Factor(factor.codes, factor.levels, site.flag(ordered, "ordered", is_ordered))


def _with_na_level(factor: Factor) -> Factor:
    return factor_from_codes(np.where(factor.codes < 0, len(factor.levels), factor.codes), [*factor.levels, "NA"])


@builtin("addNA")
def _add_na(site: Site, x: Value) -> Value:
    factor = _to_factor(site, x)
    return replace(_with_na_level(factor), ordered=factor.ordered)


def _labels(site: Site, labels: Value, count: int, numbered: bool = False) -> list[str | None]:
    texts = strings_of(labels)
    if numbered and len(texts) == 1 != count:
        return [f"{texts[0]}{number + 1}" for number in range(count)]
    if len(texts) != count:
        site.fail(f"there are {len(texts)} labels for {count} levels")
    return texts


@builtin("as.factor", "as.ordered")
def _as_factor(site: Site, x: Value) -> Value:
    if site.name == "as.ordered" and not (isinstance(x, Factor) and x.ordered):
        return replace(_learned_factor(site, x), ordered=True)
    return _to_factor(site, x)


@builtin("droplevels")
def _droplevels(site: Site, x: Value) -> Value:
    return _learned_factor(site, x)


@builtin("as.numeric", "as.double", "as.integer", "unclass")
def _as_numeric(site: Site, x: Value) -> Value:
    if isinstance(x, Factor):
        levels = site.learn(lambda sample: x.levels, x)
        return plain(_only_known(site, x, levels))
    numbers = numbers_in(site, x) if isinstance(x, Text) else site.cells(x)
    return np.trunc(numbers) + 0.0 if site.name == "as.integer" else numbers


@builtin("levels", "nlevels", kind="summary")
def _levels(site: Site, x: Value) -> Value:
    if not isinstance(x, Factor | Text):
        site.fail("it takes a factor; make one with factor()")
    levels = _to_factor(site, x, " as a factor").levels
    return site.learn(lambda sample: text_of(levels) if site.name == "levels" else np.array([len(levels)], float), x)


@builtin("relevel")
def _relevel(site: Site, x: Value, ref: Value) -> Value:
    if not isinstance(x, Factor | Text) or (isinstance(x, Factor) and x.ordered):
        site.fail("it takes an unordered factor; make one with factor(x, ordered = FALSE)")
    factor = _to_factor(site, x)
    first = factor.levels[_level_number(site, factor, ref, "ref")]
    return factor_from_codes(factor.codes, factor.levels, dict.fromkeys([first, *factor.levels]))


def _level_number(site: Site, factor: Factor, level: Value, name: str) -> int:
    """The position, from 0, of a level given by name or by number."""
    if isinstance(level, Text):
        text = site.string(level, name)
        if text not in factor.levels:
            near = did_you_mean(text, factor.levels)
            site.fail(f"{text!r} is not a level; the levels are {quoted(factor.levels)}{near}")
        return factor.levels.index(text)
    number = site.count(level, name, least=1)
    if number > len(factor.levels):
        site.fail(f"{name} counts levels, from 1 to {len(factor.levels)}; to name a level, put it in quotes")
    return number - 1


@builtin("interaction")
def _interaction(
    site: Site, *values: Value, drop: Value | None = None, sep: Value | None = None, lex_order: Value | None = None
) -> Value:
    if not values:
        site.fail("there are no factors to cross")
    factors = [_to_factor(site, value, f" {place}") for place, value in enumerate(values)]
    result = crossed(site, factors, site.string(sep, "sep", "."), site.flag(lex_order, "lex.order"))
    if not site.flag(drop, "drop"):
        return result
    kept = tuple(name != "drop" for name in site.node.names)
    undropped = Call(
        site.node.function,
        tuple(arg for arg, keep in zip(site.node.args, kept, strict=True) if keep),
        tuple(name for name, keep in zip(site.node.names, kept, strict=True) if keep),
    )
    return _learned_factor(Site("droplevels", Call("droplevels", (undropped,), (None,)), site.env, [result]), result)


@builtin("gl", kind="positional")
def _gl(
    site: Site,
    n: Value,
    k: Value,
    length: Value | None = None,
    labels: Value | None = None,
    ordered: Value | None = None,
) -> Value:
    count, run = site.count(n, "n", least=1), site.count(k, "k", least=1)
    site.check_size(max(float(count) * run, 10.0 * count, site.number(length, "length", 0)))
    texts = [str(level + 1) for level in range(count)] if labels is None else _labels(site, labels, count)
    factor = factor_from_codes(np.arange(site.count(length, "length", count * run)) // run % count, texts)
    return replace(factor, ordered=site.flag(ordered, "ordered"))


@builtin("cut")
def _cut(
    site: Site,
    x: Value,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: Value | None = None,
    right: Value | None = None,
    dig_lab: Value | None = None,
    ordered_result: Value | None = None,
) -> Value:
    numbers, edges = site.numbers(x), _breaks(site, x, breaks)
    closed_right, closed_ends = site.flag(right, "right", True), site.flag(include_lowest, "include.lowest")
    codes = edges.searchsorted(numbers, "left" if closed_right else "right") - 1
    if closed_ends:
        codes[numbers == edges[0 if closed_right else -1]] = 0 if closed_right else len(edges) - 2
    codes[codes == len(edges) - 1] = -1
    if isinstance(labels, Logical) and labels.codes.tolist() == [0]:
        return np.where(codes < 0, np.nan, codes + 1.0)
    if labels is None:
        texts = _interval_labels(edges, site.count(dig_lab, "dig.lab", 3, least=1), closed_right, closed_ends)
    else:
        texts = _labels(site, labels, len(edges) - 1)
    return replace(factor_from_codes(codes, texts), ordered=site.flag(ordered_result, "ordered_result"))


def _breaks(site: Site, x: Value, breaks: Value) -> Floats:
    site.check_size(100 * length(breaks))
    if length(breaks) != 1:
        edges = np.sort(site.numbers(breaks))
        edges = edges[~np.isnan(edges)]
        if len(edges) < 2 or (edges[1:] == edges[:-1]).any():
            site.fail("the breaks should be two or more different numbers; unique() drops repeats")
        return edges
    count = site.count(breaks, "the number of intervals", least=2)
    site.check_size(100.0 * count)
    low, high = site.learn(range_of, x)
    if not np.isfinite(high - low):
        site.fail("the values have no finite range to divide")
    margin = (high - low or abs(low) or 1) / 1000
    edges = np.linspace(low, high, count + 1) if high > low else np.linspace(low - margin, high + margin, count + 1)
    edges[[0, -1]] = low - margin, high + margin
    return edges


def _interval_labels(edges: Floats, digits: int, closed_right: bool, closed_ends: bool) -> list[str | None]:
    for shown in range(min(digits, 50), max(min(digits, 50), 12) + 1):
        ends = [format_significant(edge + 0.0, shown) for edge in edges.tolist()]
        if len(set(ends)) == len(ends):
            break
    else:
        return [f"Range_{number}" for number in range(1, len(edges))]
    ends = [" Inf" if end == "Inf" else end for end in ends]
    labels = [f"({low},{high}]" if closed_right else f"[{low},{high})" for low, high in pairwise(ends)]
    if closed_ends:
        outer = 0 if closed_right else -1
        labels[outer] = f"[{labels[outer][1:-1]}]"
    return [*labels]


@builtin("findInterval")
def _find_interval(site: Site, x: Value, vec: Value) -> Value:
    numbers, edges = site.numbers(x), site.numbers(vec)
    if not (edges[1:] >= edges[:-1]).all():
        site.fail("vec should be sorted, with no missing value")
    return np.where(np.isnan(numbers), np.nan, edges.searchsorted(numbers, "right"))


def quoted_contrasts(node: Call) -> list[Node]:
    """The arguments of `C()`, where a bare `sum` or `contr.sum` is the name of a coding and not a variable."""
    return [
        Constant(arg.id) if place and isinstance(arg, Name) and contrasts.coding_name(arg.id) else arg
        for place, arg in enumerate(node.args)
    ]


@builtin("C")
def _with_contrasts(
    site: Site, object: Value, contr: Value | None = None, how_many: Value | None = None, *, base: Value | None = None
) -> Value:
    factor = _to_factor(site, object)
    if site.env.frozen:
        return factor  # the design keeps the coding of the fit
    n = len(factor.levels)
    if contr is None or isinstance(contr, Text):
        given = site.string(contr, "contr", "contr.poly" if factor.ordered else "contr.treatment")
        name = contrasts.checked_name(given)
        # R hands a function the number of levels, not their names, so its columns are numbered.
        as_function = contr is not None and given.startswith("contr") and Name(given) in site.node.args[1:]
        if base is None and how_many is None and not (as_function and name in ("contr.treatment", "contr.SAS")):
            return replace(factor, contrasts=name)
        first = None if base is None else _level_number(site, factor, base, "base") + 1
        matrix = contrasts.named_coding(name, tuple(str(number + 1) for number in range(n)), first)
    elif base is not None:
        site.fail("base goes with treatment contrasts, not with a matrix")
    else:
        matrix = contr if isinstance(contr, Matrix) else Matrix(site.numbers(contr)[:, None])
    return replace(factor, contrasts=contrasts.resized(matrix, n, site.count(how_many, "how.many", n - 1, least=1)))


@builtin(*contrasts.CODINGS)
def _coding(site: Site, n: Value, base: Value | None = None) -> Value:
    counted = length(n) == 1 and not isinstance(n, Text)
    levels = contrasts.level_names(site.count(n, "n") if counted else site.strings(n, "n"))
    return contrasts.named_coding(site.name, levels, None if base is None else site.count(base, "base"))
