"""The pictures of fits, drawn from arrays."""
