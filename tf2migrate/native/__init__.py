"""The compiler from Session programs to TF2."""
