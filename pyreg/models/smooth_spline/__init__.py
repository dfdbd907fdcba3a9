"""Cubic smoothing splines."""
