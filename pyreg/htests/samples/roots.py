"""Brent's (1973, chapter 4) search for a zero.

R stops it at a loose tolerance and prints more digits than that secures, so only the same steps give the same digits.
"""

from collections.abc import Callable
from math import copysign

from pyreg.report.numbers import EPSILON


def zero_between(function: Callable[[float], float], a: float, b: float, tol: float = EPSILON**0.25) -> float:
    """`function` must change sign from `a` to `b`."""
    fa, fb = function(a), function(b)
    c, fc = a, fa
    while True:
        before = b - a
        if abs(fc) < abs(fb):
            a, b, c, fa, fb, fc = b, c, b, fb, fc, fb
        least, step = 2 * EPSILON * abs(b) + tol / 2, (c - b) / 2
        if not abs(step) > least or fb == 0:
            return b
        if abs(before) >= least and abs(fa) > abs(fb):
            s = fb / fa
            if a == c:
                p, q = (c - b) * s, 1 - s
            else:
                q, r = fa / fc, fb / fc
                p, q = s * ((c - b) * q * (q - r) - (b - a) * (r - 1)), (q - 1) * (r - 1) * (s - 1)
            p, q = (p, -q) if p > 0 else (-p, q)
            if p < 0.75 * (c - b) * q - abs(least * q) / 2 and p < abs(before * q / 2):
                step = p / q
        a, fa = b, fb
        b += step if abs(step) >= least else copysign(least, step)
        fb = function(b)
        if fb * fc > 0:
            c, fc = a, fa
