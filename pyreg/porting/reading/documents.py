"""Cutting R Markdown, Quarto or a console transcript into prose and code."""

import re
from dataclasses import dataclass

from pyreg.base.errors import LimitError
from pyreg.porting.reading.statements import Script, read_statements

MAX_CHARACTERS = 2_000_000

_CHUNK = re.compile(r"([ \t>]*)(`{3,})[ \t]*\{(\w+)(.*)\}")
_PROMPT = re.compile(r"[ \t]*R?>( |$)")
_NOT_RUN = re.compile(r"\beval\s*[=:]\s*(FALSE|F|false)\b")


@dataclass
class Chunk:
    """Code, and the options that knitr was given for it."""

    script: Script
    options: str = ""


def read_document(text: str, is_markdown: bool = False) -> list[Chunk | str]:
    """The chunks of code, and between them any prose."""
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"the script has {len(text):,} characters; the most that is ported is {MAX_CHARACTERS:,}")
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).replace("\0", " ")
    lines = text.encode(errors="replace").decode().split("\n")
    if is_markdown or lines[0].rstrip() == "---" or any(_CHUNK.fullmatch(line.rstrip()) for line in lines):
        return _markdown(lines)
    return [Chunk(read_statements("\n".join(_typed(lines) if _is_transcript(lines) else lines)))]


def _is_transcript(lines: list[str]) -> bool:
    """No R code starts with `>`; R's banner or a comment may come before the first prompt."""
    first = next((line for line in lines if line.strip() and not line.lstrip().startswith("#")), "")
    return bool(_PROMPT.match(first)) or (first.startswith("R version") and any(map(_PROMPT.match, lines)))


def _typed(lines: list[str]) -> list[str]:
    """What follows the prompts. R's answers become blank lines, which keeps the lines' numbers."""
    typed, goes_on = [], False
    for line in lines:
        prompt = _PROMPT.match(line) or (goes_on and re.match(r"[ \t]*\+( |$)", line))
        typed.append(line[prompt.end() :] if prompt else "")
        goes_on = bool(prompt)
    return typed


def _markdown(lines: list[str]) -> list[Chunk | str]:
    parts: list[Chunk | str] = []
    prose, at = _front_matter(lines)
    while at < len(lines):
        opening = _CHUNK.fullmatch(lines[at].rstrip())
        if not opening:
            prose.append(lines[at])
            at += 1
            continue
        margin, fence, engine, options = opening.groups()
        end = next((i for i in range(at + 1, len(lines)) if lines[i].lstrip(" \t>").startswith(fence)), len(lines))
        code = [line.removeprefix(margin) for line in lines[at + 1 : end]]
        settings = [line[2:].strip() for line in code if line.startswith("#|")]
        options = ", ".join(filter(None, [options.partition(",")[2].strip() if "=" in options else "", *settings]))
        if engine.lower() != "r" or _NOT_RUN.search(" ".join([opening[4], *settings])):
            prose += [fence + engine, *code, fence]  # shown, as knitr shows it, and never run
        else:
            text = "\n".join("" if line.startswith("#|") else line for line in code)
            parts += ["\n".join(prose).strip("\n"), Chunk(read_statements(text, at + 2), options)]
            prose = []
        at = end + 1
    return [part for part in [*parts, "\n".join(prose).strip("\n")] if not isinstance(part, str) or part.strip()]


def _front_matter(lines: list[str]) -> tuple[list[str], int]:
    """The title and author as Markdown, and the line at which the document proper starts."""
    end = next((i for i, line in enumerate(lines) if i and line.rstrip() in ("---", "...")), 0)
    if lines[0].rstrip() != "---" or not end:
        return [], 0
    pairs = (line.partition(":") for line in lines[1:end])
    given = {key: value.strip().strip("\"'") for key, _, value in pairs}
    marks = {"title": "# ", "subtitle": "", "author": ""}
    return [f"{mark}{given[key]}\n" for key, mark in marks.items() if given.get(key)], end + 1
