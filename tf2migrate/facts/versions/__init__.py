"""Code that asks which version of TensorFlow it has."""
