"""TFM1: shared variables, step counters, freezing and trainable toggles."""
