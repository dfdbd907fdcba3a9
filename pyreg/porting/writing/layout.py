"""Breaking long lines of Python at their brackets, as its formatters do."""

import re

WIDTH = 100

_PIECE = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|lambda\b[^:]*+:|[()\[\]{},]| [-+] |\.(?=[a-z])""")
_START = re.compile(r"""(?:return |[\w.]+(?:\["[^"]*"\])? = )?""")


def laid_out(line: str, indent: str = "") -> list[str]:
    """One logical line as lines of at most `WIDTH`, as far as its brackets allow."""
    if len(indent) + len(line) <= WIDTH:
        return [indent + line]
    start = _START.match(line)[0]  # type: ignore[index]
    value = line[len(start) :]
    if not line.endswith(":") and len(_links(value)) > 1:
        return [f"{indent}{start}(", *_broken(value, indent + "    "), indent + ")"]
    return _bracketed(line, indent)


def _outermost(text: str) -> list[tuple[int, str]]:
    """The separators outside all brackets, and the outermost brackets themselves."""
    found, depth = [], 0
    for piece in _PIECE.finditer(text):
        depth -= piece[0] in ")]}"
        if not depth:
            found.append((piece.start(), piece[0]))
        depth += piece[0] in "([{"
    return found


def _cut(text: str, places: list[int]) -> list[str]:
    return [text[start:end].strip() for start, end in zip([0, *places], [*places, len(text)], strict=True)]


def _links(text: str) -> list[str]:
    """The terms of a sum, else the steps of a chain of methods."""
    pieces = _outermost(text)
    if sums := [at for at, piece in pieces if piece in (" + ", " - ")]:
        return _cut(text, sums)
    steps = [at for at, piece in pieces if piece == "." and text[at - 1] in ")]"]
    return _cut(text, steps) if len(steps) > 1 else [text]


def _broken(text: str, indent: str) -> list[str]:
    if len(indent) + len(text) <= WIDTH:
        return [indent + text]
    return [line for link in _links(text) for line in _bracketed(link, indent)]


def _bracketed(text: str, indent: str) -> list[str]:
    brackets = [at for at, piece in _outermost(text) if piece in "()[]{}"]
    if len(indent) + len(text) <= WIDTH or len(brackets) < 2 or len(indent) > WIDTH // 2:
        return [indent + text]
    opener, closer = max(zip(brackets[::2], brackets[1::2], strict=True), key=lambda pair: pair[1] - pair[0])
    inside, deeper = text[opener + 1 : closer], indent + "    "
    if not inside:
        return [indent + text]
    items = _cut(inside, [at + 1 for at, piece in _outermost(inside) if piece == ","])
    if len(deeper) + len(inside) <= WIDTH or len(items) == 1:
        body = _broken(inside, deeper)
    elif max(map(len, items)) <= 16:
        body = [deeper + items[0]]
        for item in items[1:]:
            body[-1:] = [f"{body[-1]} {item}"] if len(body[-1]) + len(item) < WIDTH else [body[-1], deeper + item]
    else:
        body = [line for item in [*items[:-1], items[-1] + ","] for line in _broken(item, deeper)]
    return [indent + text[: opener + 1], *body, indent + text[closer:]]


def as_comment(text: str) -> list[str]:
    """Any text as comment lines, none of which Python or a notebook takes for an instruction."""
    return [safe_comment(f"# {line}".rstrip()) for line in text.splitlines()]


def safe_comment(comment: str) -> str:
    comment = "".join(c if c.isprintable() or c == "\t" else " " for c in comment)
    return re.sub(r"coding(?=[:=])", "coding ", re.sub(r"^#(?=[!'])'?", "#", comment))
