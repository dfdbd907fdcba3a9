"""Finding the user's frame: its variables serve formulas, and its line takes the warnings."""

import os
import sys
from collections import ChainMap
from collections.abc import Mapping
from types import FrameType
from typing import Any

_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
_COMPREHENSIONS = ("<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>")


def user_frame() -> tuple[FrameType, int]:
    """The nearest frame outside pyreg, and its `stacklevel` as seen from this function's caller."""
    frame, depth = sys._getframe(1), 1
    while frame.f_code.co_filename.startswith(_PACKAGE_FOLDER) and frame.f_back is not None:
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def user_scope() -> Mapping[str, Any]:
    """The variables that the user's line can see, without builtins. Copy what you need; do not keep it."""
    frame, _ = user_frame()
    scopes = [frame.f_locals]
    # A generator expression, and before Python 3.12 any comprehension, has a frame of its own, which lacks names
    # used only inside quotes. They are in the frame that wrote it, if that is the one running it.
    while frame.f_code.co_name in _COMPREHENSIONS and frame.f_back and frame.f_code in frame.f_back.f_code.co_consts:
        frame = frame.f_back
        scopes.append(frame.f_locals)
    return ChainMap(*scopes, frame.f_globals)
