"""Apart from the dry run that finds it, which few programs need to load."""

import ast
from typing import NamedTuple


class Mismatch(NamedTuple):
    """A training call that finds `part` otherwise than `compile` did."""

    call: ast.Call
    part: str | None  # how to write it at the call
    compiled_as: bool
    is_whole_model: bool
    is_first_step: bool  # Keras 3 reads the flags now
    is_adversarial: bool = False  # the part trains in one model, and is frozen in another
