"""Variables whose names a script computes."""

from typing import Any

from pyreg.base.call_site import spell_as
from pyreg.base.caller import user_frame, user_scope
from pyreg.base.errors import DataError
from pyreg.porting.runtime.names import identifier

__all__ = ["assign", "get", "printed_as"]


def assign(x: str, value: Any) -> None:
    """Set the global variable that stands for R's `x`."""
    variables, name = user_frame()[0].f_globals, identifier(x)
    variables[name + "_" if name + "_" in variables else name] = value


def get(x: str) -> Any:
    scope, name = user_scope(), identifier(x)
    for spelling in (name + "_", name):  # a port adds the underscore to a name that would hide another
        if spelling in scope:
            return scope[spelling]
    raise DataError(f"there is no variable {x!r}")


def printed_as(*names: str) -> None:
    """Where a result names one of these variables, it does so with R's dots."""
    spell_as({identifier(name): name for name in names})
