"""Arrows whose heads keep their size and angle under zooming. Importing it loads matplotlib."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from pyreg.base.arrays import Floats


class Arrows(LineCollection):
    """Lines between pairs of `ends`; `head` is R's length in inches, angle in degrees, and code."""

    def __init__(self, ends: Any, head: tuple[float, float, int], **line: Any) -> None:
        super().__init__(ends, **line)
        self.ends, self.head = ends, head

    def draw(self, renderer: Any) -> None:
        length, angle, code = self.head
        frame = self.get_transform()
        points = frame.transform(self.ends.reshape(-1, 2)) @ np.array([1, 1j])
        start, end = points[::2], points[1::2]
        size, turn = renderer.points_to_pixels(72 * length), np.exp(1j * np.radians(angle))
        path = [start, end]
        for tip, tail in [(start, end)] * (code & 1) + [(end, start)] * (code >> 1):
            back = size * np.exp(1j * np.angle(tail - tip)) * (tail != tip)
            path += [tip * np.nan, tip + back * turn, tip, tip + back / turn]
        pixels: Floats = np.stack([np.real(path).T, np.imag(path).T], axis=2)
        self.set_segments(list(frame.inverted().transform(pixels.reshape(-1, 2)).reshape(pixels.shape)))
        super().draw(renderer)
