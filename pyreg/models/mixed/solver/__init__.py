"""The likelihood of a mixed model, its derivatives, and the search for its maximum (Bates et al., 2015)."""
