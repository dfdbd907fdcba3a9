"""Tables for a paper: their rows, their layouts and their files."""
