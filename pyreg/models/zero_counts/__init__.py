"""Counts with excess zeros: zero-inflated and hurdle models, as in pscl."""
