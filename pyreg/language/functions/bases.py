"""`scale`, `poly`, `bs` and `ns`: columns whose centres, recurrences and knots are learned at the fit."""

from collections.abc import Callable
from functools import partial
from itertools import product
from math import comb

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import LimitError
from pyreg.language.builtin import Site, builtin
from pyreg.language.deparse import deparse
from pyreg.language.environment import Sample
from pyreg.language.functions.summaries import cells_of, mean_of, present, range_of, squares_about
from pyreg.language.syntax import Constant, Missing, call
from pyreg.values.convert import length
from pyreg.values.kinds import Logical, Matrix, Value

MAX_DEGREE = 50
MAX_BASIS_COLUMNS = 1000

_DRIFT = 1e-12  # the cosine between two polynomials past which they count as no longer orthogonal

# For each degree: the norm of its polynomial, that one's mean of x, and how much of each lower one rounding left in it.
Recurrence = list[tuple[float, float, Floats]]


def _columns(*values: Value) -> list[Floats]:
    return [column for v in values for column in (v.values.T if isinstance(v, Matrix) else [cells_of(v)])]


def _column(place: int, *values: Value) -> Floats:
    return present(_columns(*values)[place])


def _numbered(values: Floats) -> Matrix:
    return Matrix(values, tuple(str(number + 1) for number in range(values.shape[1])))


def _check_basis(site: Site, rows: int, degree: float, columns: float) -> None:
    if degree > MAX_DEGREE or columns > MAX_BASIS_COLUMNS:
        raise LimitError(f"{site} is past the limit of degree {MAX_DEGREE} and {MAX_BASIS_COLUMNS:,} columns")
    site.check_size(rows, columns)


@builtin("scale")
def _scale(site: Site, x: Value, center: Value | None = None, scale: Value | None = None) -> Value:
    values = x.values if isinstance(x, Matrix) else site.numbers(x)[:, None]

    def given(option: Value | None, name: str, neutral: float) -> Floats | None:
        if option is None or isinstance(option, Logical):
            return None if site.flag(option, name, True) else np.full(values.shape[1], neutral)
        if length(option) != values.shape[1]:
            site.fail(f"{name} should be TRUE, FALSE or one number for each column")
        return site.numbers(option)

    def learner(sample: Sample) -> Floats:
        centres, spreads, found = given(center, "center", 0), given(scale, "scale", 1), []
        for place in range(values.shape[1]):
            column = partial(_column, place)
            mean, count = mean_of(sample, column)
            centre = mean if centres is None else centres[place]
            spread = (
                (squares_about(sample, centre, column) / max(count - 1, 1)) ** 0.5
                if spreads is None
                else spreads[place]
            )
            if spread == 0:
                site.warn("the values do not vary, so scaling makes them all NaN")
            found.append((centre, spread))
        return np.array(found).reshape(-1, 2).T

    centres, spreads = site.learn(learner, x)
    _check_width(site, values.shape[1], len(centres))
    return Matrix((values - centres) / spreads, x.names if isinstance(x, Matrix) else None)


def _check_width(site: Site, now: int, fitted: int) -> None:
    if now != fitted:
        site.fail(f"there are {now} columns, but the fit had {fitted}")


@builtin("poly", "polym")
def _poly(site: Site, x: Value, *others: Value, degree: Value | None = None, raw: Value | None = None) -> Value:
    if degree is None and len(others) == 1 and length(others[0]) == 1 and site.name == "poly":
        degree, others = others[0], ()
    order = site.count(degree, "degree", 1, least=1)
    for value in (x, *others):
        site.cells(value)
        if length(value) != length(x):
            site.fail("the variables differ in length; with several, name the degree: poly(a, b, degree = 2)")
    columns = _columns(x, *others)
    if not columns:
        site.fail("there are no columns")
    _check_basis(site, length(x), order, comb(len(columns) + min(order, MAX_DEGREE), len(columns)) - 1)
    if site.flag(raw, "raw"):
        bases = [np.array([column**power for power in range(1, order + 1)]) for column in columns]
    else:
        found = site.learn(lambda s: [_recurrence(site, s, place, order) for place in range(len(columns))], x, *others)
        _check_width(site, len(columns), len(found))
        bases = [
            _orthonormal(column - centre, steps)[1:] for column, (centre, steps) in zip(columns, found, strict=True)
        ]
    if len(bases) == 1:
        return _numbered(bases[0].T)
    powers = _powers(len(bases), order)[1:]
    terms = [np.prod([basis[p - 1] for basis, p in zip(bases, each, strict=True) if p], axis=0) for each in powers]
    return Matrix(np.array(terms).T, tuple(".".join(map(str, each)) for each in powers))


def _powers(variables: int, order: int) -> list[tuple[int, ...]]:
    """All powers with a sum of at most `order`, the first varying fastest."""
    powers: list[tuple[int, ...]] = [()]
    for _ in range(variables):
        powers = [(*each, last) for last, each in product(range(order + 1), powers) if sum(each) + last <= order]
    return powers


def _orthonormal(x: Floats, steps: Recurrence) -> Floats:
    """A row for each polynomial of degree 0, 1, ..., by their three-term recurrence."""
    basis = np.ones((len(steps), len(x)))
    for degree, (norm, _, drift) in enumerate(steps):
        if degree:
            last_norm, last_mean, _ = steps[degree - 1]
            np.multiply(x - last_mean, basis[degree - 1], out=basis[degree])
            if degree > 1:
                basis[degree] -= last_norm * basis[degree - 2]
        # Not a matrix product: the drift cancels only if each row is rounded as it was at the fit.
        for share, lower in zip(drift, basis, strict=False):
            basis[degree] -= share * lower
        basis[degree] /= norm
    return basis


def _recurrence(site: Site, sample: Sample, place: int, order: int) -> tuple[float, Recurrence]:
    def glance(*values: Value) -> tuple[bool, set[float]]:
        column = _columns(*values)[place]
        distinct = set(column[: 8 * order].tolist())
        enough = distinct if len(distinct) > order else set(np.unique(column)[: order + 1].tolist())
        return bool(np.isfinite(column).all()), enough

    glances = sample.map(glance)
    if not all(finite for finite, _ in glances):
        site.fail("missing or infinite values are not allowed; drop those rows first, or set raw = TRUE")
    if len(set().union(*(distinct for _, distinct in glances))) <= order:
        site.fail("the degree should be less than the number of distinct values")
    centre, count = mean_of(sample, partial(_column, place))
    steps: Recurrence = [(count**0.5, 0.0, np.empty(0))]

    def moments(drift: Floats, *values: Value) -> Floats:
        x = _columns(*values)[place] - centre
        basis = _orthonormal(x, [*steps, (1.0, 0.0, drift)])
        return np.append(basis @ basis[-1], (basis[-1] * x) @ basis[-1])

    for _ in range(order):
        drift = np.empty(0)
        *products, squares, weighted = np.sum(sample.map(partial(moments, drift)), axis=0)
        if np.abs(products).max() > _DRIFT * squares**0.5:
            drift = np.array(products)
            *_, squares, weighted = np.sum(sample.map(partial(moments, drift)), axis=0)
        steps.append((squares**0.5, weighted / squares, drift))
    return centre, steps


def _knots(
    site: Site, x: Value, inner: int | None, knots: Value | None, boundary: Value | None
) -> tuple[Floats, Floats]:
    """The inner and the boundary knots. Unless `knots` are given, `inner` of them lie at quantiles."""
    numbers, key, node = site.numbers(x), deparse(site.node), site.node_of(x)
    ends = site.learn(range_of, x) if boundary is None else np.sort(site.numbers(boundary))
    if len(ends) != 2 or not np.isfinite(ends).all() or ends[0] >= ends[1]:
        site.fail("a spline needs two different, finite boundary knots; do the values vary?")
    if knots is not None:
        found = np.sort(site.numbers(knots))
        if not np.isfinite(found).all():
            site.fail("the knots should be finite numbers")
        return found, ends
    if inner is not None and inner < 0:
        site.warn("df is too small, so the least possible is used")
    if inner is None or inner <= 0:
        return np.empty(0), ends
    if boundary is not None:
        low, high = (Constant(end) for end in ends.tolist())
        node = call("ifelse", call("&", call(">=", node, low), call("<=", node, high)), node, Constant(Missing.REAL))
        numbers = np.where((numbers >= ends[0]) & (numbers <= ends[1]), numbers, np.nan)

    def learner(sample: Sample) -> Floats:
        return _off_the_boundary(site, sample.quantiles(np.linspace(0, 1, inner + 2)[1:-1]), ends)

    return site.env.learn("knots of " + key, learner, (node,), (numbers,)), ends


def _off_the_boundary(site: Site, knots: Floats, ends: Floats) -> Floats:
    """Quantiles that tie with a boundary knot move an eighth of the way to the next knot, as in R."""
    if np.isnan(knots).any():
        site.fail("no value lies between the boundary knots")
    for end, nearest in zip(ends, (np.min, np.max), strict=True):
        tied = knots == end
        if tied.all() and site.name == "ns":
            site.fail("all inner knots fall on a boundary knot; there are too few distinct values for this df")
        if tied.any() and not tied.all():
            site.warn("inner knots that fell on a boundary knot were moved inside")
            knots = np.where(tied, end + (nearest(knots[~tied]) - end) / 8, knots)
    return knots


def _spline(inner: Floats, ends: Floats, degree: int, coefficients: Floats) -> Callable[..., Floats]:
    """Sums of B-splines, whose end pieces go on past the boundary."""
    from scipy.interpolate import BSpline

    # Each knot on or past a boundary adds a B-spline that is zero between the boundaries, and changes no other.
    first, inside = np.count_nonzero(inner <= ends[0]), inner[(inner > ends[0]) & (inner < ends[1])]
    coefficients = coefficients[first : first + len(inside) + degree + 1]
    knots = np.sort(np.concatenate([ends.repeat(degree + 1), inside]))
    spline = BSpline.construct_fast(knots, np.ascontiguousarray(coefficients), degree)
    # SciPy refuses the unaligned arrays that arrive from another process.
    return lambda x, derivative=0: spline(np.require(x, requirements="A"), derivative)


@builtin("bs")
def _bs(
    site: Site,
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    degree: Value | None = None,
    intercept: Value | None = None,
    Boundary_knots: Value | None = None,
) -> Value:
    order, keep_first = site.count(degree, "degree", 3, least=1), site.flag(intercept, "intercept")
    _check_basis(site, length(x), order, site.count(df, "df") if knots is None else length(knots))
    wanted = None if df is None else site.count(df, "df") - order - keep_first
    inner, ends = _knots(site, x, wanted, knots, Boundary_knots)
    columns = np.eye(len(inner) + order + 1)[:, int(not keep_first) :]
    numbers = site.numbers(x)
    values = _spline(inner, ends, order, columns)(numbers)
    if np.count_nonzero(inner >= ends[1]) > order:
        # So many knots allow a jump at the upper boundary, and as in R the rows on it get a column of their own.
        values[numbers == ends[1]] = columns[min(len(inner), int((inner <= ends[1]).sum()) + order + 1)]
    return _numbered(values)


@builtin("ns")
def _ns(
    site: Site,
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    intercept: Value | None = None,
    Boundary_knots: Value | None = None,
) -> Value:
    keep_first = site.flag(intercept, "intercept")
    _check_basis(site, length(x), 3, site.count(df, "df") if knots is None else length(knots))
    wanted = None if df is None else site.count(df, "df") - 1 - keep_first
    inner, ends = _knots(site, x, wanted, knots, Boundary_knots)
    if (inner >= ends[1]).any():
        site.fail(f"the knot {inner[-1]:g} is not below the upper boundary knot, {ends[1]:g}; give inner knots only")
    columns = np.eye(len(inner) + 4)[:, int(not keep_first) :]
    # The natural splines are the combinations of B-splines with no curvature at either boundary.
    curvature = _spline(inner, ends, 3, columns)(ends, 2) + 0.0
    natural = _spline(inner, ends, 3, columns @ np.linalg.qr(curvature.T, mode="complete").Q[:, 2:])
    numbers = site.numbers(x)
    clipped = numbers.clip(*ends)
    values = natural(clipped)
    outside = np.flatnonzero(numbers != clipped)
    if len(outside):
        values[outside] += (numbers - clipped)[outside, None] * natural(clipped[outside], 1)
    return _numbered(values)
