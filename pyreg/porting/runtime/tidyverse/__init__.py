"""The tidyverse's functions that no one method of pandas matches. They keep their R names."""

from pyreg.porting.runtime.tidyverse import (
    broom,
    building,
    formats,
    mapping,
    modelling,
    nesting,
    pivots,
    strings,
    vectors,
)

FUNCTIONS = {
    name: getattr(module, name)
    for module in (broom, building, formats, mapping, modelling, nesting, pivots, strings, vectors)
    for name in module.__all__
} | mapping.TYPED
