"""TFM4: Keras."""
