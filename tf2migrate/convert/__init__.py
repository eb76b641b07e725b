"""Model files to Keras 3. Only `job` and `folder` load in the tool itself; the rest runs beside TensorFlow."""
