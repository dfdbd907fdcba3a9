"""From a formula and a table to row blocks of a model matrix."""

from pyreg.design.dask import source  # noqa: F401  (it enters the ways to frame and read a Dask table)
