"""The Keras objects in a program, and what it does with them."""
