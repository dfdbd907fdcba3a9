"""Analysis of variance of a designed experiment."""
