"""Turning a rule's intent into edits of the text."""
