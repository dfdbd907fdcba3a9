"""R's names as Python spells them."""

import keyword
import unicodedata


def identifier(name: str) -> str:
    """R's name in the letters that Python allows."""
    text = "".join(c if f"x{c}".isidentifier() else "_" for c in unicodedata.normalize("NFKC", name))
    text = text if text.isidentifier() else "x" + text
    return text + "_" if keyword.iskeyword(text) or text.startswith("__") else text
