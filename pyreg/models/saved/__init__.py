"""Fits in files: the stored format, and the model that is read back from it."""
