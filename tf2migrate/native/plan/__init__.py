"""Decides which statements move into which step function."""
