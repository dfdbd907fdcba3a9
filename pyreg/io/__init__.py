"""Delimited files, R's files and data sets."""
