"""What R leaves to the reader: check, explain, compare and effects."""
