"""Linear models for panel data."""
