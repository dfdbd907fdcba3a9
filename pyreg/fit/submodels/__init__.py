"""Models on subsets of a design's columns."""
