"""Other ways to read a fit: its terms, a coefficient for every level, and effective doses."""
