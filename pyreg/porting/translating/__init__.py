"""From R statements to Python ones."""
