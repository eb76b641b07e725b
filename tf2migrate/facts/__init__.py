"""What rules share about a program, each kind in a package of its own."""
