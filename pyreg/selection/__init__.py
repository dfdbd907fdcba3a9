"""Choosing and validating models: step, subsets, penalties, splits, metrics."""
