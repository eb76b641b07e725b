"""Which TensorFlow a program was written for, and whether it builds graphs."""
