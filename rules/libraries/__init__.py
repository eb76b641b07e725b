"""TFM3: Python itself, and the libraries around TensorFlow."""
