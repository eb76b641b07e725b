"""Which Keras a program needs, and what would differ on Keras 3."""
