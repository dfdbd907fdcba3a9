"""The base R that tutorials lean on between model calls."""
