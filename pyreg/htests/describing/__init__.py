"""Descriptions of a sample: its shape, a table of its statistics, and a fitted distribution."""
