"""Coordinate descent along a path of penalties."""
