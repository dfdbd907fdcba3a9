"""Importing this registers all the tidyverse's rules."""

from pyreg.porting.translating.tidyverse import (  # noqa: F401
    across,
    computing,
    ggplot,
    inside,
    making,
    modelr,
    pipes,
    plots,
    purrr,
    reshaping,
    rows,
    showing,
    verbs,
)
