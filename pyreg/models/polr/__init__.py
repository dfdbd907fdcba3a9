"""Regression for ordered categories."""
