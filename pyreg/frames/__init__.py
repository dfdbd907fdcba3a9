"""Data sets, file readers and R's helpers for frames and factors."""
