"""Getting the bytes and the text of a path, an address or an open file."""

import os
import re
from importlib import import_module
from pathlib import Path
from typing import Any

from pyreg.base.arguments import did_you_mean
from pyreg.base.errors import ArgumentError, DataError
from pyreg.base.type_names import type_name

_DECOMPRESSORS = {b"\x1f\x8b": "gzip", b"BZh[1-9]1AY&SY": "bz2", b"\xfd7zXZ": "lzma"}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_TIMEOUT_SECONDS = 60


def source_name(file: Any) -> str:
    """What messages call the file."""
    name = os.fspath(file) if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    return repr(name) if isinstance(name, str) else "the input"


def download(address: str) -> bytes:
    """The body at an http or https address; an OSError if it cannot be had."""
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(address, timeout=_TIMEOUT_SECONDS) as response:
            return response.read()
    except (HTTPException, ValueError) as error:
        raise OSError(str(error)) from error


def is_address(file: Any) -> bool:
    return isinstance(file, str) and file.startswith(("http://", "https://"))


def read_contents(file: Any) -> Any:
    """The file's bytes, or its text if it was opened as text."""
    if hasattr(file, "read"):
        return file.read()
    if not isinstance(file, str | os.PathLike):
        raise ArgumentError(f"file should be a path, an address or an open file, not a {type_name(file)}")
    try:
        return download(str(file)) if is_address(file) else Path(file).expanduser().read_bytes()
    except FileNotFoundError:
        path = Path(file).expanduser()
        hint = did_you_mean(path.name, (other.name for other in path.parent.glob("*")))
        raise DataError(f"there is no file {source_name(file)} (the working folder is {Path.cwd()}){hint}") from None
    except OSError as error:
        raise DataError(f"cannot read {source_name(file)}: {error.strerror or error}") from None


def decompressed(contents: bytes, name: str) -> bytes:
    """The contents without their gzip, bzip2 or xz wrapping, which R also sees through."""
    for magic, module in _DECOMPRESSORS.items():
        if re.match(magic, contents):
            try:
                return import_module(module).decompress(contents)
            except Exception as error:  # each module has errors of its own
                raise DataError(f"{name} is damaged or cut short: {error}") from None
    return contents


def read_text(file: Any, encoding: str | None) -> str:
    """The file's text, in the given encoding or in one of those that spreadsheets save."""
    from charset_normalizer import from_bytes

    contents, name = read_contents(file), source_name(file)
    if isinstance(contents, str):
        return contents
    contents = decompressed(contents, name)
    if contents.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise DataError(f"{name} is a workbook or a zip archive, not text; save it as CSV, or use pandas.read_excel")
    if encoding:
        try:
            return contents.decode(encoding.upper().removesuffix("-BOM"))
        except (LookupError, UnicodeError) as error:
            raise DataError(f"cannot read {name} in the encoding {encoding!r}: {error}") from None
    # Tables look like noise to the detector, so it judges one character, and the first encoding that fits wins.
    match = from_bytes(contents, 1, 1, float("inf"), cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None or "\0" in str(match):
        raise DataError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252; if it is text, give its fileEncoding=")
    return str(match)
