"""Making and recoding factors. Levels are learned at the fit, so one new row gets the codes that the fit gave."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyreg.base.arguments import did_you_mean, quoted
from pyreg.language.builtin import Site, builtin
from pyreg.language.deparse import deparse
from pyreg.language.environment import Environment, Sample
from pyreg.language.functions.summaries import any_missing
from pyreg.language.functions.texts import factor_by_clock, labelled, numbers_in
from pyreg.language.functions.vectors import crossed, plain
from pyreg.language.syntax import Call, Node
from pyreg.values.collation import sort_texts
from pyreg.values.convert import as_factor, factor_from_codes, is_missing, strings_of, text_from_codes, text_of
from pyreg.values.kinds import Factor, Logical, Text, Value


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
    clock = site.clock(x)
    factor = replace(factor_by_clock(x, clock), contrasts=None)

    def learner(sample: Sample) -> tuple[str, ...]:
        parts = sample.map(lambda part: factor.levels if part is x else factor_by_clock(part, clock).levels)
        if len(parts) == 1:
            return parts[0]
        seen = dict.fromkeys(level for part in parts for level in part)
        if isinstance(x, Factor):
            return tuple(level for level in dict.fromkeys([*x.levels, *seen]) if level in seen)
        is_text = isinstance(x, Text | Logical) or (clock is not None and not clock.is_duration)
        return tuple(sort_texts(seen) if is_text else sorted(seen, key=float))

    levels = site.env.learn(deparse(site.node) + key, learner, (site.node_of(x),), (x,))
    return _only_known(site, factor, levels) if known_only else with_levels(factor, levels)


def _only_known(site: Site, factor: Factor, levels: tuple[str, ...]) -> Factor:
    factor = with_levels(factor, levels)
    if len(factor.levels) > len(levels):
        site.fail(f"the fit saw no {quoted(factor.levels[len(levels) :])}; its levels are {quoted(levels)}")
    return factor


def to_factor(site: Site, x: Value, key: str = "") -> Factor:
    """`x` if it is a factor, else `factor(x)`. `key` tells apart several that one call learns."""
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
    if exclude is not None or "exclude" in site.node.names:
        factor = _excluding(site, factor, x, set() if exclude is None else set(strings_of(exclude)), levels is None)
    if labels is not None:
        factor = factor_from_codes(factor.codes, checked_labels(site, labels, len(factor.levels), numbered=True))
    is_ordered = site.name == "ordered" or (isinstance(x, Factor) and x.ordered)
    return Factor(factor.codes, factor.levels, site.flag(ordered, "ordered", is_ordered))


def _excluding(site: Site, factor: Factor, x: Value, excluded: set[str | None], own_levels: bool) -> Factor:
    """Without the `excluded` levels. As in R, NA becomes a level unless it is among them."""
    key = "NA in " + deparse(site.node)
    if own_levels and None not in excluded and site.env.learn(key, any_missing, (site.node_of(x),), (x,)):
        factor = _with_na_level(factor)
    return factor_from_codes(factor.codes, [None if level in excluded else level for level in factor.levels])


def _with_na_level(factor: Factor) -> Factor:
    return factor_from_codes(np.where(factor.codes < 0, len(factor.levels), factor.codes), [*factor.levels, "NA"])


@builtin("addNA")
def _add_na(site: Site, x: Value) -> Value:
    factor = to_factor(site, x)
    return replace(_with_na_level(factor), ordered=factor.ordered)


def checked_labels(site: Site, labels: Value, count: int, numbered: bool = False) -> list[str | None]:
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
    return to_factor(site, x)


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
    levels = to_factor(site, x, " as a factor").levels
    return site.learn(lambda sample: text_of(levels) if site.name == "levels" else np.array([len(levels)], float), x)


@builtin("relevel")
def _relevel(site: Site, x: Value, ref: Value) -> Value:
    is_blank = site.env.frozen and is_missing(x).all()  # New rows that are all missing have no type.
    if not is_blank and (not isinstance(x, Factor | Text) or (isinstance(x, Factor) and x.ordered)):
        site.fail("it takes an unordered factor; make one with factor(x, ordered = FALSE)")
    factor = to_factor(site, x)
    first = factor.levels[level_number(site, factor, ref, "ref")]
    return factor_from_codes(factor.codes, factor.levels, dict.fromkeys([first, *factor.levels]))


def level_number(site: Site, factor: Factor, level: Value, name: str) -> int:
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
    factors = [to_factor(site, value, f" {place}") for place, value in enumerate(values)]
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
    texts = [str(level + 1) for level in range(count)] if labels is None else checked_labels(site, labels, count)
    factor = factor_from_codes(np.arange(site.count(length, "length", count * run)) // run % count, texts)
    return replace(factor, ordered=site.flag(ordered, "ordered"))
