"""Python itself, and the libraries around TensorFlow."""
