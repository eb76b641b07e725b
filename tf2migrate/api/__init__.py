"""What became of each TensorFlow 1.15 name."""
