"""Shared variables, step counters and frozen graphs."""
