"""Stepwise selection by AIC."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from math import inf, isnan, nan
from typing import Any, TypeVar

from pyreg.base.arguments import check_count, check_positive, checked, match_option, quoted
from pyreg.base.arrays import Integers
from pyreg.base.errors import ArgumentError, ComparisonWarning, FitError, warn
from pyreg.base.progress import progress
from pyreg.design.frame import Frame, build_frame
from pyreg.fit.capabilities import HasSubmodels
from pyreg.fit.model import Model, need
from pyreg.fit.submodels.scores import Score, Submodels
from pyreg.inference.anova.scope import Term, TermPool, addable, droppable, scope_terms, widened_frame
from pyreg.inference.anova.term_changes import add1, drop1
from pyreg.language.deparse import deparse_lines
from pyreg.language.terms import Formula, Terms
from pyreg.numerics.threads import one_blas_thread
from pyreg.report.coefficients import anova_lines
from pyreg.report.numbers import format_number, round_to
from pyreg.report.tables import RFrame

F = TypeVar("F", bound=HasSubmodels)


@checked
def step(
    object: F,
    scope: Any = None,
    scale: float = 0,
    direction: str | None = None,
    trace: bool | int = 1,
    *,
    steps: int = 1000,
    k: float = 2,
    test: str = "none",
) -> F:
    """Add and drop terms, one at a time and respecting margins, while that lowers the AIC.

    `scope` is the largest model, as a formula or a fit, or `{"lower": ..., "upper": ...}`. `direction` is "both",
    "backward" (the default without a scope) or "forward". `k=log(n)` gives BIC. The result's `.anova` lists the steps.
    `test`, as in `drop1`, adds its columns to the trace and does not affect the choice.

    >>> best = step(lm("mpg ~ .", data("mtcars")), trace=0)
    >>> best.formula
    mpg ~ wt + qsec + am
    """
    search = plan_search(object, scope, scale, direction, trace, steps, k)
    return select_stepwise(
        object, replace(search, test=match_option("test", test, ("none", "F", "Chisq", "LRT", "Rao")))
    )


@dataclass(frozen=True)
class StepSearch:
    lower: tuple[Term, ...]
    upper: Terms
    backward: bool
    forward: bool
    scale: float
    trace: bool
    steps: int
    k: float
    # MASS lays out every model's steps alike, and holds no parameter fixed.
    as_mass: bool = False
    test: str = "none"


def plan_search(
    fit: Model, scope: Any, scale: float, direction: str | None, trace: Any, steps: int, k: float
) -> StepSearch:
    fit = need(fit, HasSubmodels, "step")
    default = "backward" if scope is None else "both"
    direction = match_option("direction", default if direction is None else direction, ("both", "backward", "forward"))
    bounds = scope if isinstance(scope, Mapping) else {} if scope is None else {"upper": scope}
    if isinstance(scope, list | tuple) or not set(bounds) <= {"lower", "upper"}:
        raise ArgumentError('scope= should be a formula, a fit, or {"lower": "~ 1", "upper": "~ a + b"}')
    lower = scope_terms(fit, bounds["lower"]).terms if "lower" in bounds else ()
    upper = scope_terms(fit, bounds["upper"]) if "upper" in bounds else fit.terms
    missing = [":".join(term) for term in lower if set(term) not in map(set, fit.terms.terms)]
    if missing:
        raise ArgumentError(f"the lower scope has {quoted(missing)}, which the starting model must have too")
    if direction == "forward" and not addable(fit.terms.terms, upper.terms):
        warn(
            "a forward search has nothing to add; start from a small model and give the candidates, as in "
            'step(lm("y ~ 1", d), scope="~ a + b + c", direction="forward")',
            ComparisonWarning,
        )
    forward = direction != "backward" and (scope is None or "upper" in bounds)
    scale, k = check_positive("scale", scale, or_zero=True), check_positive("k", k, or_zero=True)
    return StepSearch(
        lower, upper, direction != "forward", forward, scale, bool(trace), check_count("steps", steps, 0), k
    )


def select_stepwise(fit: F, search: StepSearch) -> F:
    frame = widened_frame(fit, search.upper) if search.forward else fit.frame
    with one_blas_thread():
        pool = TermPool(fit, frame, search.scale, refitted=search.as_mass)
        formula, path = _walk(fit, pool, search)
    # A copy even when nothing changed, as the result is about to gain fields.
    chosen = fit.refit(formula, frame)
    if len(path) == 1:
        chosen.call = fit.call
    if frame.omitted:
        _warn_of_lost_rows(fit, chosen, frame)
    vars(chosen)["anova"] = _path_table(path, pool.submodels, search.k, chosen)
    chosen.search = partial(_search_again, fit, frame, replace(search, trace=False))
    return chosen


def _walk(fit: HasSubmodels, pool: TermPool, search: StepSearch) -> tuple[Formula, list[tuple[str, Score]]]:
    """The last formula, and each step's label and score."""
    terms, variables = list(fit.terms.terms), search.upper.variables | fit.terms.variables
    formula, appearance, label, previous = fit.formula, list(fit.terms.variables), "", inf
    path: list[tuple[str, Score]] = []
    for remaining in progress(range(search.steps, -1, -1), "step", total=0):
        drops = droppable(terms, search.lower) if search.backward and remaining else []
        adds = addable(terms, search.upper.terms) if search.forward and remaining else []
        columns, spans = pool.columns(terms, adds)
        base, scores = pool.submodels.around(columns, [spans[t] for t in drops], [spans[t] for t in adds])
        aic = pool.submodels.extract_aic(base, search.k)
        if not path:
            _check_aic(aic)
        if search.trace:
            text = "\n".join(deparse_lines(formula.as_node()))
            print(f"{chr(10) + 'Step' if path else 'Start'}:  AIC={format_number(round_to(aic, 2))}\n{text}\n")
        if aic >= previous + 1e-7:
            break
        path.append((label, base))
        changes = [("-", term) for term in drops] + [("+", term) for term in adds]
        current = partial(fit.refit, formula, pool.frame)
        best = _choose(base, changes, scores, pool.submodels, search, current) if remaining else None
        if best is None:
            break
        sign, term = best
        terms = [other for other in terms if other != term] if sign == "-" else [*terms, term]
        label, previous = _change_label(best, pool.submodels, search), aic
        # R writes each term's variables in the old formula's order, and then labels them in the new one's.
        terms = _ordered(sorted(terms, key=len), [*appearance, *term])
        formula = fit.terms.with_terms(terms, variables)
        appearance = [name for each in terms for name in each]
        terms = _ordered(terms, appearance)
    return formula, path


def _check_aic(aic: float) -> None:
    if isnan(aic):
        raise FitError("AIC is not defined for a quasi family, so step cannot proceed; use drop1(fit, test='F')")
    if aic == -inf:
        raise FitError("the starting model fits every row exactly, so its AIC is -infinity; start from a smaller one")
    if aic == inf:
        raise FitError("the starting model's AIC is infinite (as from counts that are not whole numbers)")


def _choose(
    base: Score,
    changes: list[tuple[str, Term]],
    scores: list[Score],
    submodels: Submodels,
    search: StepSearch,
    current: Callable[[], HasSubmodels],
) -> tuple[str, Term] | None:
    """The best change, or None to stop. A term that is wholly aliased goes first, and without a table."""
    aliased = [
        change for change, score in zip(changes, scores, strict=True) if change[0] == "-" and score.rank == base.rank
    ]
    if aliased:
        return aliased[-1]
    if not changes:
        return None
    rows = [
        (None, base),
        *((change, score) for change, score in zip(changes, scores, strict=True) if score.rank != base.rank),
    ]
    rows.sort(key=lambda row: row[1].misfit + search.k * row[1].rank)
    if search.trace and search.test != "none":
        _print_tests(current(), [change for change, _ in rows], search)
    elif search.trace:
        _print_changes(base, changes, rows, submodels, search)
    return rows[0][0]


def _print_tests(fit: HasSubmodels, changes: list[Any], search: StepSearch) -> None:
    """The rows of drop1 and add1 for these changes, in their order; None is the model as it stands."""
    names = ["<none>" if change is None else f"{change[0]} {':'.join(change[1])}" for change in changes]
    found: dict[str, list[float]] = {}
    for sign, verb in (("- ", drop1), ("+ ", add1)):
        own = [name for name in names if name.startswith(sign)]
        if own or sign == "- ":
            table = verb(fit, [name[2:] for name in own], search.scale, test=search.test, k=search.k)
            found |= dict(zip(["<none>", *own], table.to_numpy().tolist(), strict=True))
    columns = dict(zip(table.columns, zip(*[found[name] for name in names], strict=True), strict=True))
    print("\n".join(anova_lines(names, columns)))


def _change_label(change: tuple[str, Term], submodels: Submodels, search: StepSearch) -> str:
    sign, term = change
    doubled = sign == "+" and submodels.has_plain_table and not search.as_mass  # R prints "+ +x" for a multinom.
    return f"{sign} {'+' * doubled}{':'.join(term)}"


def _print_changes(
    base: Score,
    changes: list[tuple[str, Term]],
    rows: list[tuple[Any, Score]],
    submodels: Submodels,
    search: StepSearch,
) -> None:
    names = ["<none>" if change is None else _change_label(change, submodels, search) for change, _ in rows]
    scores = [score for _, score in rows]
    if submodels.has_plain_table and not search.as_mass:
        print("".join(f"trying {sign} {':'.join(term)} \n" for sign, term in changes), end="")
        print(RFrame(submodels.plain_columns(scores, search.k), index=names))
    else:
        print("\n".join(anova_lines(names, submodels.change_columns(base, scores, search.k))))


def _ordered(terms: list[Term], appearance: list[str]) -> list[Term]:
    order = {name: i for i, name in enumerate(dict.fromkeys(appearance))}
    return [term if len(term) == 1 else tuple(sorted(term, key=order.__getitem__)) for term in terms]


def _warn_of_lost_rows(fit: HasSubmodels, chosen: HasSubmodels, frame: Frame) -> None:
    most = max(fit.frame.rows, build_frame(replace(chosen.frame.inputs, required=())).rows)
    if most > frame.rows:
        warn(
            f"some candidates have missing values, so every model was fitted to the {frame.rows} rows where all are "
            f"complete, not {most}; update() the result to refit it on all of its own",
            ComparisonWarning,
        )


def _path_table(path: list[tuple[str, Score]], submodels: Submodels, k: float, chosen: HasSubmodels) -> RFrame:
    scores = [score for _, score in path]
    pairs = list(pairwise(scores))
    columns = {
        "Step": [label for label, _ in path],
        "Df": [nan, *(before.rank - after.rank for before, after in pairs)],
        "Deviance": [
            nan,
            *(abs(before.deviance - after.deviance) * (before.rank != after.rank) for before, after in pairs),
        ],
        "Resid. Df": [submodels.rows - score.rank for score in scores],
        "Resid. Dev": [score.deviance for score in scores],
        submodels.criterion: [submodels.extract_aic(score, k) for score in scores],
    }
    table = StepPath(columns, index=range(1, len(path) + 1))
    table.analyse = getattr(chosen, "anova", None)
    return table


class StepPath(RFrame):
    """R's `fit$anova`. It takes the name of the method `fit.anova()`, so calling it still does what that does."""

    _metadata = [*RFrame._metadata, "analyse"]  # noqa: RUF012
    analyse: Any = None

    def __call__(self, *others: Any, **options: Any) -> Any:
        return self.analyse(*others, **options)


def _search_again(fit: HasSubmodels, frame: Frame, search: StepSearch, positions: Integers) -> HasSubmodels:
    """The whole search on some of the rows that it used."""
    inputs = replace(frame.inputs_at(positions), formula=fit.formula)
    return select_stepwise(type(fit)(build_frame(inputs), fit.call, **fit.options), search)
