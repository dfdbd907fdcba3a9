"""Algorithms on arrays: least squares, IRLS, families, coordinate descent, R's random stream."""
