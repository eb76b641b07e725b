"""What a project asks to have installed, and where its support package goes."""
