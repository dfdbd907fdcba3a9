"""Data sets of CRAN packages that do not ship with pyreg. Archives are read in memory: nothing is run or unpacked."""

import hashlib
import io
import os
import re
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from pyreg.base.arguments import did_you_mean, quoted
from pyreg.base.errors import ArgumentError, DataError
from pyreg.io.files import R_DATA_SUFFIXES, load, read_r_file, split_suffix
from pyreg.io.sources import decompressed, download, is_address, read_contents
from pyreg.io.text.delimited import read_table
from pyreg.rbase.columns import numbered_rows

_PACKAGE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9.]*")
_VERSION = re.compile(r"[0-9]+([.-][0-9]+)*")
_SUBFOLDER = re.compile(r"(/\w[\w.-]*)*", re.ASCII)
_TEXT_SUFFIXES = (".tab", ".txt", ".csv")
_PREFERENCE = {suffix: rank for rank, suffix in enumerate((".rdata", ".rda", *_TEXT_SUFFIXES))}


def package_data(name: str | None, package: str, repos: str) -> Any:
    """The data set `name` of a package, or with no name a list of its data sets."""
    if not _PACKAGE_NAME.fullmatch(package):
        raise ArgumentError(f"package={package!r} is not an R package's name, which has letters, digits and dots")
    if not is_address(repos):
        raise ArgumentError(f"repos={repos!r} should be a CRAN mirror's address, starting with https:// or http://")
    if archive := _cached_archive(package):
        files = _data_files(read_contents(archive), f"{archive} is damaged; delete it, and it will be downloaded again")
    else:
        files = _fetch_files(package, repos.rstrip("/"))
    known: list[str] = []
    unreadable: list[str] = []
    # A set is usually in the file of its own name, but an R data file may hold any objects.
    preferred = sorted(files, key=lambda path: _PREFERENCE.get(split_suffix(path)[1], 0))
    for path in sorted(preferred, key=lambda path: split_suffix(path)[0] != name):
        stem, suffix = split_suffix(path)
        file = io.BytesIO(files[path])
        file.name = path
        if suffix in _TEXT_SUFFIXES:
            if stem == name:
                return read_table(file, header=True, sep=None if suffix == ".csv" else "", stringsAsFactors=True)
            known.append(stem)
        elif suffix in R_DATA_SUFFIXES:
            objects = load(file) if stem == name else _load_in_passing(file, unreadable)
            if name in objects or (stem == name and len(objects) == 1):
                return objects[name] if name in objects else objects.popitem()[1]
            if stem == name:
                raise DataError(f"{name!r} in {package} is a bundle; ask for one of {quoted(objects)}")
            known += objects
    if name is None:
        return pd.DataFrame({"Package": package, "Item": sorted(set(known))}, index=numbered_rows(len(set(known))))
    if (name, ".r") in map(split_suffix, files):
        raise DataError(
            f"{package} makes {name!r} with R code, which pyreg does not run; use saveRDS in R, then readRDS"
        )
    hint = did_you_mean(name, known) or (f"; it has {quoted(sorted(known))}" if known else "")
    caveat = f" (could not read {quoted(unreadable)})" if unreadable else ""
    raise DataError(f"there is no data set called {name!r} in {package}{hint}{caveat}")


def cache_folder() -> Path:
    """Where downloaded packages are kept: $PYREG_CACHE, else pyreg in the user's cache folder."""
    caches = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    return Path(os.environ.get("PYREG_CACHE") or Path(caches, "pyreg")).expanduser()


def _load_in_passing(file: io.BytesIO, unreadable: list[str]) -> dict[str, Any]:
    """The objects of a file that was not asked for by name, whose faults should not stop the search."""
    try:
        return read_r_file(file, several=True)[0]
    except DataError:
        unreadable.append(file.name)
        return {}


def _cached_archive(package: str) -> Path | None:
    archives = cache_folder().glob(f"{package}_*.tar.gz")
    return max(archives, key=lambda path: [int(part) for part in re.findall(r"[0-9]+", path.name)], default=None)


def _fetch_files(package: str, repos: str) -> dict[str, bytes]:
    """The package's data files. Its archive is cached once it has proved sound."""
    folder = cache_folder()
    by_hand = f"put the package's source, {package}_VERSION.tar.gz, in {folder}"
    try:
        records = _package_records(download(f"{repos}/src/contrib/PACKAGES.gz"), repos)
        record = records.get(package, {})
        if not _VERSION.fullmatch(record.get("Version", "")):
            hint = did_you_mean(package, records) or "."
            raise DataError(f"{repos} has no package {package!r}{hint} If it was archived or is elsewhere, {by_hand}")
        archive = folder / f"{package}_{record['Version']}.tar.gz"
        subfolder = f"/{record.get('Path', '')}".rstrip("/")
        if not _SUBFOLDER.fullmatch(subfolder):
            raise DataError(f"the index of {repos} puts {package} outside the repository, in {record['Path']!r}")
        contents = download(f"{repos}/src/contrib{subfolder}/{archive.name}")
    except OSError as error:
        raise DataError(
            f"{package} does not ship with pyreg and could not be downloaded from {repos} "
            f"({getattr(error, 'reason', error)}). Try again online, choose another mirror with repos=, or {by_hand}"
        ) from None
    checksum = hashlib.md5(contents, usedforsecurity=False).hexdigest()
    damaged = f"{archive.name} from {repos} arrived damaged; try again, or choose another mirror with repos="
    if record.get("MD5sum", checksum) != checksum:
        raise DataError(damaged)
    files = _data_files(contents, damaged)
    _store(contents, archive)
    return files


def _package_records(index: bytes, repos: str) -> dict[str, dict[str, str]]:
    paragraphs = decompressed(index, f"the index of {repos}").decode(errors="replace").replace("\r", "").split("\n\n")
    records = (dict(re.findall(r"^(Package|Version|MD5sum|Path): *(\S+)", text, re.M)) for text in paragraphs)
    # CRAN lists some packages again, further down, in versions for other releases of R.
    return {record["Package"]: record for record in reversed(list(records)) if "Package" in record}


def _store(contents: bytes, archive: Path) -> None:
    """Write the archive whole or not at all."""
    try:
        archive.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
            partial = Path(scratch, "download")
            partial.write_bytes(contents)
            partial.replace(archive)
    except OSError as error:
        raise DataError(f"cannot write to {archive.parent} ({error.strerror}); set PYREG_CACHE to a folder") from None


def _data_files(archive: bytes, if_damaged: str) -> dict[str, bytes]:
    """The contents of the plain files in the package's data folder."""
    try:
        # Unwrapping it whole checks gzip's checksum, which tarfile stops short of.
        with tarfile.open(fileobj=io.BytesIO(decompressed(archive, "")), mode="r:") as members:
            return {
                member.name: file.read()
                for member in members
                if member.isfile()
                and member.name.split("/")[1:-1] == ["data"]
                and (file := members.extractfile(member))
            }
    except (tarfile.TarError, DataError):
        raise DataError(if_damaged) from None
