"""Sorting text as R does in an English locale: by letters first, then by accents, then lower case before upper."""

import unicodedata
from collections.abc import Iterable
from string import ascii_lowercase

# Spaces, punctuation, symbols and digits, in the order of the Unicode Collation Algorithm; letters follow them.
_BEFORE_LETTERS = (
    "\t\n\v\f\r _-‐–—,;:!¡?¿.·'‘’‚‹›\"“”„«»()[]{}§¶@*/⁄\\&#%‰†‡•`´¨^¯°©®←→↑↓+±÷×<=>¬|¦~−√∞≈≤≥¤¢$£¥€₹0123456789"
)
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304\u0335"
# Letters that Unicode does not decompose, but that sort as variants of others.
_VARIANTS = {
    "ß": "s\u036fs",
    "æ": "a\u036fe",
    "œ": "o\u036fe",
    "ø": "o\u0338",
    "ł": "l\u0335",
    "đ": "d\u0335",
    "ħ": "h\u0335",
    "ð": "d\u036f",
    "ς": "σ",
    "ı": "i\U0010ffff",
    "и\u0306": "и\U0010ffff",
}
# These weights stay below the code of every other letter, so those sort by their codes.
_LETTER_WEIGHTS = {ord(character): chr(place + 1) for place, character in enumerate(_BEFORE_LETTERS + ascii_lowercase)}
_ASCII_WEIGHTS = bytes(ord(_LETTER_WEIGHTS.get(ord(chr(code).lower()), "\0")) for code in range(256))
_CONTROLS = bytes([*range(9), *range(14, 32), 127])


def sort_texts(strings: Iterable[str]) -> list[str]:
    """`strings` in R's order."""
    texts = list(strings)
    if all(map(str.isascii, texts)):
        texts.sort(key=str.swapcase)
        texts.sort(key=lambda text: text.encode().translate(_ASCII_WEIGHTS, _CONTROLS))
    else:
        texts.sort(key=_sort_key)
    return texts


def _sort_key(text: str) -> tuple[str, list[int], list[bool], str]:
    decomposed = unicodedata.normalize("NFKD", text)
    folded = decomposed.lower()
    for letter, variant in _VARIANTS.items():
        folded = folded.replace(letter, variant)
    letters, accents = [], []
    for character in folded:
        category = unicodedata.category(character)
        if unicodedata.combining(character):
            accents.append(_ACCENTS.find(character) + 1 or ord(character))
        elif ord(character) in _LETTER_WEIGHTS or category not in ("Cc", "Cf"):
            # Symbols that are not listed go with the other symbols, ahead of currencies and digits.
            unlisted = category[0] in "PS" and ord(character) not in _LETTER_WEIGHTS
            letters.append("≥" + character if unlisted else character)
            accents.append(0)
    return "".join(letters).translate(_LETTER_WEIGHTS), accents, [c.isupper() for c in decomposed], text
