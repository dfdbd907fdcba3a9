"""Tests of samples, and of a fit's assumptions."""
