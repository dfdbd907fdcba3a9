"""The data sets that ship with pyreg, and `data`, which loads them."""

import gzip
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import did_you_mean
from pyreg.base.errors import ArgumentError, DataError
from pyreg.rbase.columns import EVERY_DIGIT, assemble, numbered_rows, row_labels, stored_column
from pyreg.rbase.results import as_result
from pyreg.rbase.tables.crossed import array, as_table
from pyreg.report.arrays import printed

SHIPPED = ("datasets", "liver", "MASS", "carData", "ggplot2", "lme4", "nlme", "survival")
_SHIPPED_IN_PART = ("survival", "ggplot2", "nlme")
CRAN = "https://cloud.r-project.org"


@printed
def data(name: str | None = None, package: str | None = None, *, repos: str = CRAN) -> Any:
    """A fresh copy of one of R's data sets, or with no name a list of the frames among them.

    The data frames of datasets, liver, MASS and carData, looked up in that order, and ggplot2's diamonds ship with
    pyreg, and so do the tables, matrices, vectors and lists of datasets and MASS.
    So do the data frames of lme4, and the best known of nlme and survival.
    Any other `package` is downloaded once from the CRAN mirror `repos`; none of its code is run.

    >>> data("mtcars").shape
    (32, 11)
    >>> list(data("insurance")["smoker"].cat.categories)
    ['yes', 'no']
    """
    for argument, text in (("name", name), ("package", package)):
        if not isinstance(text, str | None):
            raise ArgumentError(f'{argument} should be text in quotes, as in data("Boston", package="MASS")')
    packages = SHIPPED if package is None else (package,) if package in SHIPPED else ()
    if name is None and packages:
        return _listing(packages)
    for candidate in packages:
        sets = _index(candidate)["sets"]
        if name in sets:
            return _read(_folder(candidate) / f"{name}.csv.gz", sets[name])
    for candidate in packages:
        if name in (others := _others(candidate)):
            return _built(others[name]["value"])
    if package is None or (packages and package not in _SHIPPED_IN_PART):
        raise DataError(_not_found(str(name), package))
    from pyreg.io.cran import package_data

    return package_data(name, package, repos)


def _folder(package: str) -> Path:
    root = Path(__file__).parents[1]
    installed = root / "_datasets"
    return (installed if installed.is_dir() else root.parent / "datasets") / package


def _index(package: str) -> dict[str, Any]:
    return json.loads((_folder(package) / "index.json").read_bytes())


def _others(package: str) -> dict[str, Any]:
    """The sets that are not frames."""
    path = _folder(package) / "others.json.gz"
    return json.loads(gzip.decompress(path.read_bytes())) if path.exists() else {}


def _built(about: dict[str, Any]) -> Any:
    if "items" in about:
        items = [_built(item) for item in about["items"]]
        return dict(zip(about["names"], items, strict=True)) if about.get("names") else items
    values = stored_column(np.array(about["values"], object if about["type"] == "character" else float), about)
    if "tsp" in about:
        times = pd.Index(np.linspace(about["tsp"][0], about["tsp"][1], about.get("dim", [len(values)])[0]), name="time")
        times = times if (times % 1).any() else times.astype(np.int64)
    if "dim" not in about:
        return as_result(values, times if "tsp" in about else about.get("names"))
    sides: Any = about.get("dimnames")
    result = array(values, about["dim"], dict(zip(about["titles"], sides, strict=True)) if "titles" in about else sides)
    if "tsp" in about:
        result.index = times
    return as_table(result) if about["is_table"] else result


def _read(path: Path, about: dict[str, Any]) -> pd.DataFrame:
    described = ([{"type": "character"}] if about["row_names"] else []) + about["columns"]
    stored = pd.read_csv(
        path,
        header=0,
        names=range(len(described)),
        dtype={i: str if column["type"] == "character" else float for i, column in enumerate(described)},
        na_values=["<NA>"],
        keep_default_na=False,
        **EVERY_DIGIT,
    )
    columns = [stored_column(stored[i].to_numpy(copy=True), column) for i, column in enumerate(described)]
    index = row_labels(columns.pop(0)) if about["row_names"] else numbered_rows(about["rows"])
    return assemble([column["name"] for column in about["columns"]], columns, index)


def _listing(packages: tuple[str, ...]) -> pd.DataFrame:
    rows = [
        (package, name, about["rows"], len(about["columns"]), about["title"])
        for package in packages
        for name, about in _index(package)["sets"].items()
    ]
    return pd.DataFrame(rows, columns=["Package", "Item", "Rows", "Columns", "Title"], index=numbered_rows(len(rows)))


def _not_found(name: str, package: str | None) -> str:
    homes = {item: home for home in reversed(SHIPPED) for item in (*_index(home)["sets"], *_others(home))}
    if name in homes:
        return f"{name!r} is not in {package}; it is in package={homes[name]!r}"
    candidates = _index(package)["sets"] if package else homes
    hint = did_you_mean(name, candidates) or "."
    return (
        f"there is no data frame called {name!r} in {package or 'pyreg'}{hint} "
        f"data() lists them all; for another CRAN package's, write data({name!r}, package=...)"
    )
