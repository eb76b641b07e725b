"""From a Keras 1 or 2 file to a network."""
