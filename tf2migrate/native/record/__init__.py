"""What following a program leaves behind: its values, its statements and the state of its graph."""
