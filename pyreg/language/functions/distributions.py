"""The d, p and q functions inside a formula: the very ones that users call."""

import inspect
from collections.abc import Callable
from typing import Any

from pyreg.distributions import continuous, counts
from pyreg.language.builtin import Site, builtin
from pyreg.language.functions.maths import elementwise_checked
from pyreg.values.kinds import Value


def _enter(function: Callable[..., Any]) -> None:
    parameters = inspect.signature(function).parameters

    def in_formula(site: Site, *given: Value | None, **named: Value | None) -> Value:
        values = {
            name: value
            for name, value in (dict(zip(parameters, given, strict=False)) | named).items()
            if value is not None
        }
        flags = {name: site.flag(values.pop(name), name) for name in values.keys() & {"log", "log_p", "lower_tail"}}
        return elementwise_checked(
            site, lambda *x: function(**dict(zip(values, x, strict=True)), **flags), *values.values()
        )

    in_formula.parameters_of = inspect.unwrap(function)  # type: ignore[attr-defined]
    builtin(function.__name__)(in_formula)


for _module in (continuous, counts):
    for _name, _function in vars(_module).items():
        if _name[0] in "dpq" and getattr(_function, "__module__", None) == _module.__name__:
            _enter(_function)
