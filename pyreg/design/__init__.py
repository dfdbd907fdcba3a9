"""From a formula and a table to row blocks of a model matrix."""
