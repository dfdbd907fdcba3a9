"""Leverage, influence and collinearity."""
