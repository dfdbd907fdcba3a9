"""Short, distinct names for the columns of a table of influence measures, as R's `abbreviate` gives them."""

from collections import Counter
from collections.abc import Sequence
from string import ascii_lowercase

# The order in which characters go: which ones (None for any), and whether only at the end of a word.
_PASSES = (("aeiou", True), ("aeiou", False), (ascii_lowercase, True), (ascii_lowercase, False), (None, False))


def abbreviate(names: Sequence[str], length: int = 4) -> list[str]:
    """Each name cut to `length` characters, or to as many more as tell it from the others."""
    short = {name: _shortened(name, length) for name in names}
    while length < max(map(len, short), default=0):
        counts, length = Counter(short.values()), length + 1
        clashing = [name for name, text in short.items() if counts[text] > 1]
        if not clashing:
            break
        short |= {name: _shortened(name, length) for name in clashing}
    return [short[name] for name in names]


def _shortened(name: str, length: int) -> str:
    """Drop characters from the right, never the first of a word; spaces do not count, and go last."""
    text = list(name.strip())
    excess = len(text) - text.count(" ") - length
    for droppable, only_last in _PASSES:
        for i in range(len(text) - 1, 0, -1) if excess > 0 else ():
            fits = text[i] in droppable if droppable else text[i] != " "
            if (
                excess > 0
                and fits
                and text[i - 1] != " "
                and not (only_last and text[i + 1 : i + 2] not in ([], [" "]))
            ):
                del text[i]
                excess -= 1
    for i in range(len(text) - 1, 0, -1):
        if len(text) > length and text[i] == " ":
            del text[i]
    return "".join(text)
