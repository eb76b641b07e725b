"""Running the rules over a project, and saving the result."""
