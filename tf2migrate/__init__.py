"""Move TensorFlow 1 code to current TensorFlow 2, and show that it still works."""

__version__ = "0.1.0"
