"""What Python code means: scopes, names, imports and the flow of values. No TensorFlow policy."""
