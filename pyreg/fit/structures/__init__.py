"""The capabilities of models with groups, smooths, several sides or absorbed effects."""
