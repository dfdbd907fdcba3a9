"""Reading Stata's files."""

from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.errors import DataError, DataWarning, warn
from pyreg.io.sources import read_contents, source_name
from pyreg.rbase.columns import as_column, assemble, numbered_rows
from pyreg.report.arrays import printed
from pyreg.report.tables import RFrame


@printed
@checked
def read_dta(file: Any, convert_dates: bool = True, convert_factors: bool = True) -> pd.DataFrame:
    """A Stata file as R's `read.dta` gives it: numbers are doubles, and labelled variables are unordered factors.

    A variable with labels for only some of its values stays numeric, with a warning.

    >>> data("iris")[["Species"]].to_stata("iris.dta", write_index=False)
    >>> levels(read_dta("iris.dta")["Species"])
    ['setosa', 'versicolor', 'virginica']
    """
    contents = read_contents(file)
    try:
        with pd.read_stata(BytesIO(contents), iterator=True) as reader:
            frame = reader.read(convert_dates=convert_dates, convert_categoricals=False)
            # pandas has no public way to tell which set of labels a variable uses.
            sets, chosen = reader.value_labels(), getattr(reader, "_lbllist", frame.columns)
    except Exception as error:  # a damaged file can fail anywhere in the reader
        raise DataError(f"cannot read {source_name(file)} as a Stata file: {error}") from None
    columns = [
        _column(name, as_column(column, name), sets.get(key) if convert_factors else None)
        for (name, column), key in zip(frame.items(), chosen, strict=True)
    ]
    return RFrame(assemble(list(frame.columns), columns, numbered_rows(len(frame))))


def _column(name: str, values: Any, labels: dict[Any, str] | None) -> Any:
    if values.dtype.kind not in "iuf":
        return values.copy()
    if labels:
        places = pd.Index(sorted(labels), dtype=float).get_indexer(values.astype(float))
        if ((places >= 0) | pd.isna(values)).all():
            codes, levels = pd.factorize(np.array([labels[key] for key in sorted(labels)], dtype=object))
            return pd.Categorical.from_codes(np.append(codes, -1)[places], levels)
        warn(f"{name!r} has labels for only some of its values, so it stays numeric", DataWarning)
    return values.astype(float if values.dtype.kind == "f" else np.int64)
