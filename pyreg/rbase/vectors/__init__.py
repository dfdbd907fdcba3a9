"""Vectors and factors."""
