"""R's values, and conversion between them and Python's."""
