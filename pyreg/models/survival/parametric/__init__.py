"""Regression for a censored response whose distribution is known."""
