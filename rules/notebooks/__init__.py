"""TFM6: notebooks."""
