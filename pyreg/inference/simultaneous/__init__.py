"""Simultaneous tests and intervals for linear functions of the coefficients, as in multcomp."""
