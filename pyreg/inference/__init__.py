"""Tests, intervals, influence and plots of a fit, written once against the HasEstimates protocol."""
