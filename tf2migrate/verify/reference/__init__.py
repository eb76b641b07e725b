"""The TensorFlow 1.15 environment that `--tf1` builds to run the original."""
