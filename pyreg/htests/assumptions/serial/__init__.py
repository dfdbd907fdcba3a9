"""Tests of serial correlation."""
