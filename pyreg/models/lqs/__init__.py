"""Resistant regression, as in MASS."""
