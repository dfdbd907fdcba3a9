"""The container of a saved fit: a zip of one JSON document and the NumPy arrays that it refers to."""

import io
import json
import os
import zipfile
import zlib
from math import isfinite, prod
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.lib import format as npy

from pyreg.base.errors import ArgumentError, DataError, LimitError, PyregError
from pyreg.base.type_names import type_name

FORMAT, VERSION = "pyreg fit", 1
_DOCUMENT = "fit.json"
MOST_BYTES, _MOST_TEXT_BYTES = 1 << 30, 1 << 26
# What a document of the wrong shape, or a broken zip, can raise on its way to becoming a fit.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError, RuntimeError)


def as_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise ArgumentError(f"path= should be the name of a file, not a {type_name(path)}")
    return Path(path).expanduser()


def pack(document: dict[str, Any]) -> bytes:
    """The bytes of the file. They depend on the document alone, and not on the time."""
    members: dict[str, bytes] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            name, buffer = f"arrays/{len(members)}.npy", io.BytesIO()
            npy.write_array(buffer, np.array(value, "<f8" if value.dtype.kind == "f" else "<i8", order="C"), (1, 0))
            members[name] = buffer.getvalue()
            return {"$array": name}
        if isinstance(value, dict):
            return {"$pairs": plain(list(value.items()))} if _is_tag(value) else {k: plain(x) for k, x in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        value = value.item() if isinstance(value, np.generic) else value
        return {"$number": str(float(value))} if isinstance(value, float) and not isfinite(value) else value

    text = json.dumps({"format": FORMAT, "version": VERSION, **plain(document)}, allow_nan=False).encode()
    _check_size(len(text), sum(map(len, members.values())), "the saved fit would hold")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, contents in {_DOCUMENT: text, **members}.items():
            archive.writestr(zipfile.ZipInfo(name), contents, zipfile.ZIP_DEFLATED, 1)
    return packed.getvalue()


def _is_tag(mapping: dict[str, Any]) -> bool:
    return len(mapping) == 1 and next(iter(mapping)) in ("$array", "$number", "$pairs")


def _check_size(text: int, arrays: int, what: str) -> None:
    if text > _MOST_TEXT_BYTES or text + arrays > MOST_BYTES:
        raise LimitError(f"{what} {text + arrays:,} bytes; the limit is 1 GiB in all, and 64 MiB of text")


def write_whole(path: Path, contents: bytes) -> None:
    """Either the new file is there in full, or whatever was there before."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{uuid4().hex}.part"
    try:
        if target.exists() and not target.is_file():
            raise ArgumentError(f"{str(path)!r} is not an ordinary file; give the name of one")
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode & 0o777)
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise DataError(f"cannot write {str(path)!r}: {error.strerror}") from None
    finally:
        if os.path.exists(draft):
            draft.unlink()


def unpack(file: Any, name: str) -> dict[str, Any]:
    with zipfile.ZipFile(file) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        if any(member.compress_type not in (0, zipfile.ZIP_DEFLATED) for member in archive.infolist()):
            raise ValueError("unknown compression")
        _check_size(sizes[_DOCUMENT], sum(sizes.values()) - sizes[_DOCUMENT], f"{name} holds")

        def member(key: str) -> bytes:
            """Each is read once, and only as far as its stated size."""
            with archive.open(key) as opened:
                return opened.read(sizes.pop(key) + 1)

        def revived(mapping: dict[str, Any]) -> Any:
            if not _is_tag(mapping):
                return mapping
            ((tag, value),) = mapping.items()
            return _array(member(value)) if tag == "$array" else float(value) if tag == "$number" else dict(value)

        text = member(_DOCUMENT)
        head = json.loads(text)
        if head["format"] != FORMAT or head["version"] < 1:
            raise ValueError("another format")
        if head["version"] > VERSION:
            raise NewerFormat(
                f"{name} is in format {head['version']}, but this pyreg reads up to {VERSION}; upgrade it"
            )
        return dict(json.loads(text, object_hook=revived))


class NewerFormat(DataError):
    """The file was written by a later version."""


def _array(contents: bytes) -> Any:
    """Only plain numbers, and only as many as the bytes hold."""
    buffer = io.BytesIO(contents)
    npy.read_magic(buffer)
    shape, by_column, dtype = npy.read_array_header_1_0(buffer)
    if by_column or dtype.str not in ("<f8", "<i8") or 8 * prod(shape) != len(contents) - buffer.tell():
        raise ValueError("an array is not plain numbers of its stated shape")
    return np.frombuffer(contents, dtype, offset=buffer.tell()).reshape(shape).copy()


def damaged(name: str, error: Exception) -> PyregError:
    if isinstance(error, NewerFormat | LimitError):
        return error
    return DataError(f"{name} is damaged, or is not a file from write_fit() ({type(error).__name__}: {error!s:.100})")
