"""Following a program in order, on its syntax alone."""
