"""TFM5: taking programs off Sessions."""
