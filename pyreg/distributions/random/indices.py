"""Random positions, counted from 0, as R's `sample` picks them."""

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import LimitError
from pyreg.distributions.random.stream import BLOCK, STREAM
from pyreg.numerics.compiled import Loop, helper
from pyreg.numerics.summation import accurate_sum

# R rejects repeats, in place of shuffling, when it takes at most half of a population above this size.
_HUGE_POPULATION = 10_000_000
# R turns to Walker's alias method when more than this many values have over a tenth of an equal share.
_MANY_LIKELY_VALUES = 200


def sample_positions(n: int, size: int, replace: bool = False, prob: Floats | None = None) -> Integers:
    """R's `sample.int(n, size, replace, prob) - 1`. The arguments must be valid."""
    if size == 0:
        return np.empty(0, dtype=np.int64)
    with STREAM.lock:
        if prob is not None:
            return _weighted(prob / accurate_sum(prob), size, replace)
        if STREAM.rounds:
            return _by_rounding(n, size, replace)
        if replace or size == 1:
            return _with_replacement(n, size)
        if n > _HUGE_POPULATION and size <= n / 2:
            return _rejecting_repeats(n, size)
        return STREAM.fill(_shuffle, np.empty(size, dtype=np.int64), np.zeros(n, dtype=np.int64))


def _by_rounding(n: int, size: int, replace: bool) -> Integers:
    """One uniform for each draw."""
    if n > _HUGE_POPULATION:
        raise LimitError(f'sample_kind="Rounding" draws from at most {_HUGE_POPULATION:,} values')
    out = (STREAM.uniforms(size) * (n if replace else n - np.arange(size))).astype(np.int64)
    moved: dict[int, int] = {}  # the urn's last ball fills each gap
    for turn, j in enumerate(() if replace else out.tolist()):
        out[turn], moved[j] = moved.get(j, j), moved.get(n - 1 - turn, n - 1 - turn)
    return out


def _with_replacement(n: int, size: int) -> Integers:
    """Each try takes 16 bits from each of a few uniforms, and is rejected if it is n or more."""
    bits = (n - 1).bit_length()
    width = bits // 16 + 1
    out, done = np.empty(size, dtype=np.int64), 0
    while done < size:
        tries = min(BLOCK // width, ((size - done) << bits) // n + 32)
        pieces = (STREAM.peek(tries * width) * 65536).astype(np.int64)
        values = pieces[::width]
        for k in range(1, width):
            values = (values << 16) | pieces[k::width]
        values &= (1 << bits) - 1
        kept = (values < n).nonzero()[0][: size - done]
        out[done : done + len(kept)] = values[kept]
        done += len(kept)
        STREAM.skip(width * (kept[-1] + 1 if done == size else tries))
    return out


def _rejecting_repeats(n: int, size: int) -> Integers:
    import pandas as pd

    found = np.empty(0, dtype=np.int64)
    while len(found) < size:
        found = pd.unique(np.concatenate([found, _with_replacement(n, size - len(found))]))
    return found


@helper
def _random_bits(u: Floats, at: int, bits: int) -> tuple[int, int]:
    value, end = 0, at + bits // 16 + 1
    for k in range(at, end):
        value = (value << 16) | int(u[k] * 65536)
    return value & ((1 << bits) - 1), end


@Loop
def _shuffle(out: Integers, done: int, u: Floats, moved: Integers) -> tuple[int, int]:
    """Draw from an urn whose last ball fills each gap. Ball j is `j + moved[j]`, so the urn starts as zeros."""
    left, at, bits = len(moved) - done, 0, 0
    while (1 << bits) < left:
        bits += 1
    while done < len(out) and at + 4 <= len(u):
        j, at = _random_bits(u, at, bits)
        if j < left:
            left -= 1
            out[done] = j + moved[j]
            moved[j] = left + moved[left] - j
            done += 1
            if bits > 0 and left <= 1 << (bits - 1):
                bits -= 1
    return done, at


def _weighted(prob: Floats, size: int, replace: bool) -> Integers:
    n = len(prob)
    if replace and np.count_nonzero(n * prob > 0.1) > _MANY_LIKELY_VALUES:
        if STREAM.rounds:
            raise LimitError(f'sample_kind="Rounding" takes prob= for at most {_MANY_LIKELY_VALUES} likely values')
        cutoffs, aliases = prob * n, np.arange(n)
        queue = np.concatenate([np.flatnonzero(cutoffs < 1), np.flatnonzero(cutoffs >= 1)[::-1]])
        _alias_table.sized(n)(cutoffs, aliases, queue)
        return STREAM.fill(_draw_by_alias, np.empty(size, dtype=np.int64), cutoffs, aliases, (n - 1).bit_length())
    order = np.arange(n)
    _sort_descending.sized(2 * n)(prob, order)
    if replace:
        return order[np.searchsorted(np.cumsum(prob[:-1]), STREAM.uniforms(size))]
    out, spots, mass = np.empty(size, dtype=np.int64), STREAM.uniforms(size), 1.0
    run, batch = _draw_and_remove.sized(size * n // 8), max(1, 20_000_000 // n)
    for start in range(0, size, batch):
        mass = run(out[start : start + batch], spots[start:], prob[: n - start], order, mass)
    return out


@Loop
def _alias_table(cutoffs: Floats, aliases: Integers, queue: Integers) -> None:
    """Walker (1977), as in Ripley (1987): top up each short cell from a tall one. Short cells head the queue."""
    n, tall = len(queue), 0
    while tall < n and cutoffs[queue[tall]] < 1:
        tall += 1
    for k in range(n - 1):
        if tall == 0 or tall == n:
            break
        short, donor = queue[k], queue[tall]
        aliases[short] = donor
        cutoffs[donor] += cutoffs[short] - 1
        if cutoffs[donor] < 1:
            tall += 1


@Loop
def _draw_by_alias(
    out: Integers, done: int, u: Floats, cutoffs: Floats, aliases: Integers, bits: int
) -> tuple[int, int]:
    at = 0
    while done < len(out) and at + 5 <= len(u):
        cell, at = _random_bits(u, at, bits)
        if cell < len(cutoffs):
            out[done] = cell if u[at] < cutoffs[cell] else aliases[cell]
            done, at = done + 1, at + 1
    return done, at


@helper
def _sift(keys: Floats, order: Integers, node: int, end: int) -> None:
    key, label = keys[node], order[node]
    child = 2 * node + 1
    while child < end:
        if child + 1 < end and keys[child] > keys[child + 1]:
            child += 1
        if key <= keys[child]:
            break
        keys[node], order[node] = keys[child], order[child]
        node, child = child, 2 * child + 1
    keys[node], order[node] = key, label


@Loop
def _sort_descending(keys: Floats, order: Integers) -> None:
    """Heapsort. No other sort will do: the order in which it leaves equal probabilities decides the draw."""
    n = len(keys)
    for node in range(n // 2 - 1, -1, -1):
        _sift(keys, order, node, n)
    for end in range(n - 1, 0, -1):
        keys[0], keys[end] = keys[end], keys[0]
        order[0], order[end] = order[end], order[0]
        _sift(keys, order, 0, end)


@Loop
def _draw_and_remove(out: Integers, spots: Floats, prob: Floats, order: Integers, mass: float) -> float:
    for i in range(len(out)):
        last, target, j, reached = len(prob) - i - 1, mass * spots[i], 0, prob[0]
        while j < last and reached < target:
            j += 1
            reached += prob[j]
        out[i] = order[j]
        mass -= prob[j]
        later, labels = prob[j : last + 1], order[j : last + 1]
        for k in range(last - j):
            later[k], labels[k] = later[k + 1], labels[k + 1]
    return mass
