"""What formulaic supplies, and its formulas in and out. It is slow to import, so it loads on first use."""
