"""From translated statements to a script or a notebook."""
