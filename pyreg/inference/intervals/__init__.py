"""Confidence intervals for coefficients."""
