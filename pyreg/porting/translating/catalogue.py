"""Which of the usual packages has which data set, and its columns: a script names neither."""

from functools import cache
from pathlib import Path

from pyreg.porting.translating.kinds import UNKNOWN, Kind, new_frame

_TYPES = {"n": "number", "l": "logical", "t": "text", "f": "factor", "o": ""}
# Packages that `library` loads along with another.
BROUGHT = {
    "car": ["carData"],
    "effects": ["carData"],
    "alr4": ["carData"],
    "AER": ["carData", "lmtest", "sandwich", "survival"],
    "multcomp": ["survival", "MASS", "TH.data"],
    "tidyverse": ["ggplot2", "tidyr", "dplyr"],
    "tidymodels": ["ggplot2", "tidyr", "dplyr", "modeldata"],
    "lmerTest": ["lme4"],
    "mgcv": ["nlme"],
    "caret": ["ggplot2", "lattice"],
}


@cache
def catalogue() -> dict[str, dict[str, list[str]]]:
    packages: dict[str, dict[str, list[str]]] = {}
    for line in (Path(__file__).parents[1] / "catalogue.tsv").read_text("utf-8").splitlines():
        package, *about = line.split("\t")
        if package:
            sets = packages[package] = {}
        else:
            sets[about[0]] = about[1:]
    return packages


def home_of(name: str, loaded: list[str]) -> str | None:
    """The package loaded last among those known to have this data set."""
    return next((package for package in reversed(loaded) if name in catalogue().get(package, ())), None)


def kind_of_data(name: str, package: str) -> Kind:
    shape, *columns = catalogue().get(package, {}).get(name, ["frame"])
    if shape == "other":
        return UNKNOWN
    kinds = {column[1:]: Kind(type=_TYPES[column[0].lower()], complete=column[0].isupper()) for column in columns}
    return new_frame(columns=kinds, all_columns=bool(kinds), tibble=shape == "tibble")
