"""Public names whose modules load on first use, so that start-up does not grow with the package.

`pyreg.gam` and `from pyreg import gam` load the module and give the real thing. `from pyreg import *` asks for every
name at once, so it gets stand-ins, which give way to the real things as their modules load.
"""

import gc
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from opcode import opname
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

# Under an opcode that is not listed, a star import loads everything: slower, and as right.
_STAR_OPCODES = ("IMPORT_STAR", "CALL_INTRINSIC_1")
_IMPORT = re.compile(r"^ +from ([\w.]+) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)
_stand_ins: dict[str, "StandIn"] = {}
# The modules whose globals hold stand-ins.
_holders: set[str] = set()


@contextmanager
def without_collecting() -> Iterator[None]:
    """Loading makes many objects and no garbage, and the collector would go through them all several times."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def defer_imports(package: dict[str, Any]) -> bool:
    """Serve on demand what the `if` block of the package's file imports. False if its source is not there to read."""
    try:
        source = package["__loader__"].get_source(package["__name__"])
    except (AttributeError, ImportError):
        source = None
    if not source:
        return False
    # A syntax tree of the file would cost as much as several modules.
    for module, bracketed, bare in _IMPORT.findall(source.partition("\nif ")[2]):
        _stand_ins.update((name, StandIn(module, name)) for name in (bracketed or bare).replace(",", " ").split())
    package.update(_stand_ins)
    _holders.add(package["__name__"])
    sys.modules[package["__name__"]].__class__ = _Package
    _replace_stand_ins()
    return True


class _Package(ModuleType):
    def __getattribute__(self, name: str) -> Any:
        found = super().__getattribute__(name)
        if type(found) is not StandIn:
            return found
        asker = sys._getframe(1)
        if opname[asker.f_code.co_code[asker.f_lasti]] in _STAR_OPCODES:
            _holders.add(asker.f_globals.get("__name__", ""))
            return found
        # The import machinery first asks only whether each name is there.
        return found if asker.f_code.co_name == "_handle_fromlist" else _real(found)

    def __reduce__(self) -> tuple[Any, ...]:
        return import_module, (self.__name__,)


def _replace_stand_ins() -> None:
    """Put the real thing in the place of each stand-in whose module has loaded."""
    scopes = [getattr(sys.modules.get(holder), "__dict__", {}) for holder in list(_holders)]
    for name, stand_in in list(_stand_ins.items()):
        if (real := getattr(sys.modules.get(_address(stand_in)[0]), name, None)) is not None:
            _stand_ins.pop(name, None)
            for scope in scopes:
                if scope.get(name) is stand_in:
                    scope[name] = real


def _address(stand_in: "StandIn") -> tuple[str, str]:
    return object.__getattribute__(stand_in, "address")


def _real(stand_in: "StandIn") -> Any:
    module, name = _address(stand_in)
    found = getattr(import_module(module), name)
    if name in _stand_ins:
        _replace_stand_ins()
    return found


class StandIn:
    # Acts as the function or class `name` of `module`, which it loads when anything is asked of it.
    __slots__ = ("__weakref__", "address")
    __doc__ = property(lambda self: _real(self).__doc__)  # help() skips __getattribute__

    def __init__(self, module: str, name: str) -> None:
        object.__setattr__(self, "address", (module, name))

    def __getattribute__(self, name: str) -> Any:
        real = _real(self)
        if name == "__reduce_ex__":
            return lambda protocol: (resolve_name, (":".join(_address(self)),))
        if isinstance(real, type):
            if name == "__mro_entries__":
                return lambda bases: (real,)
            if name == "__class__":  # what takes it for a type would hand it to code that needs a true one
                return StandIn
        return getattr(real, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(_real(self), name, value)

    def __call__(self, /, *args: Any, **options: Any) -> Any:
        return _real(self)(*args, **options)

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(instance, _real(self))

    def __subclasscheck__(self, subclass: Any) -> bool:
        return issubclass(subclass, _real(self))

    def __or__(self, other: Any) -> Any:
        return _real(self) | other

    def __ror__(self, other: Any) -> Any:
        return other | _real(self)

    def __eq__(self, other: object) -> bool:
        return bool(_real(self) == other)

    def __hash__(self) -> int:
        return hash(_real(self))

    def __repr__(self) -> str:
        return repr(_real(self))

    def __dir__(self) -> list[str]:
        return dir(_real(self))
