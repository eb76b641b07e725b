"""TFM2: TensorFlow 1's names and behaviour."""
