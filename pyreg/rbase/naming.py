"""R's rules for column names."""

import re
from collections.abc import Sequence

_RESERVED = frozenset(
    """if else repeat while function for in next break TRUE FALSE NULL Inf NaN
    NA NA_integer_ NA_real_ NA_character_ NA_complex_""".split()  # noqa: SIM905
)


def make_names(names: Sequence[str]) -> list[str]:
    """R's `make.names(unique = TRUE)`: names that were valid already have first claim to their spelling."""
    valid = [_syntactic(name) for name in names]
    order = sorted(range(len(names)), key=lambda i: valid[i] != names[i])
    unique = dict(zip(order, make_unique([valid[i] for i in order]), strict=True))
    return [unique[i] for i in range(len(names))]


def make_unique(names: Sequence[str], sep: str = ".") -> list[str]:
    """R's `make.unique`: repeats gain .1, .2 and so on, passing over names that are taken."""
    taken, unique = set(names), []
    next_suffix: dict[str, int] = {}
    for name in names:
        if name not in next_suffix:
            next_suffix[name] = 1
            unique.append(name)
            continue
        while (numbered := f"{name}{sep}{next_suffix[name]}") in taken:
            next_suffix[name] += 1
        taken.add(numbered)
        unique.append(numbered)
    return unique


def _syntactic(name: str) -> str:
    if not (name[:1].isalpha() or re.match(r"\.(?!\d)", name)):
        name = "X" + name
    name = "".join(c if c.isalpha() or c.isdecimal() or c == "_" else "." for c in name)
    return name + "." if name in _RESERVED else name
