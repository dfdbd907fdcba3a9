"""The error for a field that does not exist."""

from typing import TYPE_CHECKING, Any

from pyreg.base.arguments import did_you_mean, quoted
from pyreg.base.errors import PyregError
from pyreg.base.type_names import type_name


class FieldError(PyregError, AttributeError):
    """The message is worded only when it is read, so `hasattr` stays cheap."""

    def __str__(self) -> str:
        owner, name = self.args
        fields = [field for field in dir(owner) if not field.startswith("_")]
        begun = [field for field in fields if field.startswith(name)]  # R's `$` takes an abbreviation
        advice = f"; did you mean {begun[0]!r}?" if len(begun) == 1 else did_you_mean(name, fields)
        return f"this {type_name(owner)} has no field {name!r}{advice or '; it has ' + quoted(fields, 60)}"


class SuggestsFields:
    """Asked for a field that it lacks, it names the nearest."""

    __slots__ = ()

    if not TYPE_CHECKING:  # or a type checker would accept any name

        def __getattr__(self, name: str) -> Any:
            if hasattr(type(self), name) or name.startswith("__"):  # a property that failed keeps its own error
                return object.__getattribute__(self, name)
            if inherited := getattr(super(), "__getattr__", None):  # pandas finds columns so
                return inherited(name)
            raise FieldError(self, name)
