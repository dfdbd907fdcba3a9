"""`tidy`, `glance` and `augment` as tibbles, whose columns have the types that broom gives them."""

import re
from typing import Any

from pyreg.base.type_names import type_name
from pyreg.inference.broom.terms import augment, glance, tidy
from pyreg.porting.runtime.columns import as_series, without_gaps
from pyreg.porting.runtime.pillars import type_of
from pyreg.porting.runtime.tibbles import Tibble, as_tibble

__all__ = ["augment_tibble", "glance_tibble", "tidy_tibble"]


def tidy_tibble(x: Any, *args: Any, **options: Any) -> Tibble:
    table = as_tibble(tidy(x, *args, **options))
    heading = "\n".join(x.heading) if type_name(x) == "AnovaTable" else ""
    if re.match(r"Analysis of (Variance|Deviance) Table *\n", heading) and "Response:" in heading:  # of one model
        return without_gaps(table.astype({name: "Int64" for name in ("df", "df.residual") if name in table}))
    return table


def glance_tibble(x: Any) -> Tibble:
    table = as_tibble(glance(x))
    return table.astype({"df": float}) if type_name(x) == "LinearFit" else table


def augment_tibble(x: Any, *args: Any, **options: Any) -> Tibble:
    table = as_tibble(augment(x, *args, **options))
    types: dict[str, Any] = {".rownames": str} if ".rownames" in table else {}
    source = x.frame.inputs.table if hasattr(x, "frame") and not args and not {"data", "newdata"} & {*options} else None
    for name in table:  # a model frame holds integers as floats, and text as factors
        if (
            source is not None
            and name in source
            and (kind := type_of(as_series(source.column(name)))) in ("int", "chr")
        ):
            types[name] = "Int64" if kind == "int" else str
    return without_gaps(table.astype(types))
