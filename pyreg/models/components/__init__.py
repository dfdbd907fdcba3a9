"""Principal components, and regression on them or on partial least squares components, as in pls."""
