"""What the code means: names, scopes, imports, and which TensorFlow it was written for."""
