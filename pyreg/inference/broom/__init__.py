"""Fits as plain frames."""
