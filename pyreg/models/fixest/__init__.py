"""Models with many fixed effects."""
