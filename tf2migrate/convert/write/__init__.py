"""From a network to the source of `model.py`."""
