"""Who owns the variables that are shared by name."""
