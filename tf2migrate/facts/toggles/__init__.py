"""Changes of `.trainable`, followed by dry runs over the syntax."""
