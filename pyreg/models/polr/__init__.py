"""HasInfluence for ordered categories."""
