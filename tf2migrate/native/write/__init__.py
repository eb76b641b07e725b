"""Writes the text that the plan calls for."""
