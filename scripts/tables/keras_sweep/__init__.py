"""Compares every public Keras name with the version that it came from."""
