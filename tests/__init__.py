"""Test helpers and suites."""
