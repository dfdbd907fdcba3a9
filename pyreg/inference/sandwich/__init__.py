"""Covariances that survive unequal variances and dependence."""
