"""Porting R scripts to Python. Nothing here loads before `port` is first called."""
