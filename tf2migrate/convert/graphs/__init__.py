"""From a file that holds a TensorFlow graph to a plain network of its inference ops."""
