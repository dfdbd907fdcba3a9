"""Tests, intervals, influence and plots of a fit, written once against its capabilities."""
