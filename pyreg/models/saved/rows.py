"""Which variables a stored rule asks of new data."""

from collections.abc import Iterable
from dataclasses import replace

from pyreg.design.recipe import Recipe
from pyreg.fit.rules import Linear
from pyreg.language.syntax import variable_names


def group_labels(predictors: Iterable[Linear]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(label for p in predictors if p.groups for label in p.groups.labels))


def recipe_for(recipe: Recipe, predictors: list[Linear], spare: Iterable[Linear]) -> Recipe:
    """The recipe that frames what the `predictors` read, and does not ask for what only the `spare` ones do."""
    terms, groups = recipe.terms, group_labels(predictors)

    def names(some: Iterable[Linear]) -> set[str]:
        labels = [label for p in some for label in (*p.design.variables, *group_labels([p]))]
        return {name for label in labels for name in variable_names(terms.variables[label])}

    offsets = [*map(terms.variables.__getitem__, terms.offsets), *filter(None, [recipe.offset])]
    idle = names(spare) - names(predictors) - {name for node in offsets for name in variable_names(node)}
    # A further part's variables are framed as they come, so a group need not be a known level.
    parts = (replace(terms, terms=(groups,), offsets=()),) if groups else ()
    return replace(
        recipe,
        terms=replace(terms, parts=parts),
        variables={k: v for k, v in recipe.variables.items() if idle.isdisjoint(variable_names(terms.variables[k]))},
        columns=[name for name in recipe.columns if name not in idle],
        ranges={name: ends for name, ends in recipe.ranges.items() if name not in idle},
    )
