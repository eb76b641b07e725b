"""Which Keras a program needs, and what it does with its models."""
