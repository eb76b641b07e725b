"""Flags that a program sets without defining them, as TensorFlow allowed until 1.4."""

from absl import flags

__all__ = ["declare"]


def declare(*names: str) -> None:
    """Makes each a flag that holds any value, unless it is a flag already."""
    for name in names:
        if name not in flags.FLAGS:
            flags.DEFINE_string(name, None, "Set by the program.")
