"""R's default stream of uniform numbers: NumPy's Mersenne Twister, seeded and scaled as R does it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from pyreg.base.arguments import match_option
from pyreg.base.arrays import Floats
from pyreg.numerics.compiled import Loop

BLOCK = 1 << 15
# A rejection loop starts a draw only with this many uniforms in hand; no draw comes near needing them all.
RESERVE = 512
_STEP = 2.0**-32
_INSTEAD_OF_ZERO = 0.5 * 2.328306437080797e-10


class Stream:
    """Uniform numbers that can be looked at before they are used, so rejection methods can work on arrays."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._bits: Any = None
        self.seeded = False
        self.rounds = False  # whether `sample` works as before R 3.6
        self._ahead: Floats = np.empty(0)
        # The normal variate that would start at each of the next uniforms, as far as they have been worked out.
        self.normals: Floats = np.empty(0)

    def seed(self, seed: int | None) -> None:
        """Start where R's `set.seed(seed)` starts; None starts from the system's entropy."""
        with self.lock:
            self._ahead, self.normals, self.seeded = np.empty(0), np.empty(0), seed is not None
            if seed is None or self._bits is None:
                self._bits = np.random.MT19937()
            if seed is not None:
                # R steps x -> 69069 x + 1 (mod 2^32), and fills the state from the 52nd value on.
                powers = np.cumprod(np.full(675, 69069, dtype=np.uint32), dtype=np.uint32)
                values = powers * np.uint32(seed % 2**32) + np.cumsum(powers, dtype=np.uint32) - powers + np.uint32(1)
                self._bits.state = {"bit_generator": "MT19937", "state": {"key": values[51:].tolist(), "pos": 624}}

    def choose_sampler(self, kind: str) -> None:
        self.rounds = match_option("sample_kind", kind, ("Rejection", "Rounding", "default")) == "Rounding"

    @contextmanager
    def borrowed(self, seed: int) -> Iterator[None]:
        """Draw as after `seed(seed)`, and then put the stream back as it was."""
        with self.lock:
            saved, self._bits = (self._bits, self._ahead, self.normals, self.seeded), None
            try:
                self.seed(seed)
                yield
            finally:
                self._bits, self._ahead, self.normals, self.seeded = saved

    def peek(self, count: int) -> Floats:
        """The next `count` uniforms, left in the stream. Hold `lock` from here to `skip`, and do not write to them."""
        if count > len(self._ahead):
            if self._bits is None:
                self.seed(None)
            words = self._bits.random_raw(max(count - len(self._ahead), RESERVE)).view(np.int64)
            fresh = words * _STEP
            if fresh.min() == 0:
                fresh[fresh == 0] = _INSTEAD_OF_ZERO
            self._ahead = np.concatenate([self._ahead, fresh]) if len(self._ahead) else fresh
        return self._ahead[:count]

    def skip(self, count: int) -> None:
        """Use up `count` of the uniforms that `peek` showed."""
        self._ahead, self.normals = self._ahead[count:], self.normals[count:]

    def uniforms(self, count: int) -> Floats:
        """Draw `count` numbers strictly between 0 and 1."""
        out = np.empty(count)
        with self.lock:
            for start in range(0, count, BLOCK):
                size = min(BLOCK, count - start)
                out[start : start + size] = self.peek(size)
                self.skip(size)
        return out

    def fill(self, loop: Loop, out: Floats, *arguments: Any) -> Floats:
        """Fill `out` by calls of `loop(out, done, uniforms, *arguments) -> (done, uniforms used)`."""
        run, done = loop.sized(len(out)), 0
        with self.lock:
            while done < len(out):
                done, used = run(out, done, self.peek(min(BLOCK, 5 * (len(out) - done)) + RESERVE), *arguments)
                self.skip(used)
        return out


STREAM = Stream()


def _start_afresh() -> None:
    """A forked child has not the thread that held the lock, and without a seed it should not repeat its siblings."""
    STREAM.lock = threading.RLock()
    if not STREAM.seeded:
        STREAM._bits, STREAM._ahead, STREAM.normals = None, np.empty(0), np.empty(0)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
