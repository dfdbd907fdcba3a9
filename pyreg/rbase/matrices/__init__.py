"""Matrices that keep their labels."""
