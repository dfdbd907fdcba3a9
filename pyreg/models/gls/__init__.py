"""Generalised least squares: `gls`, with its correlation structures and variance functions."""
