"""Graphs and Sessions: the mode that a program runs in, its variables, step counters and freezes."""
