"""A fit in words."""
