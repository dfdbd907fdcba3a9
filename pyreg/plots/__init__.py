"""Drawing with matplotlib, given arrays and labels."""
