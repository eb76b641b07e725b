"""Follows a program without running it."""
