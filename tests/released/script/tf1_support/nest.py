# Written by tf2migrate (checksum f7dccc5437f4). Yours to edit: it never overwrites an edited copy.
"""`tf.contrib.framework.nest`: `tf.nest` and the helpers that it does not export."""

# ruff: noqa: F403, F405
from tensorflow.python.util.nest import *
from tensorflow.python.util.nest import is_nested as is_sequence
from tensorflow.python.util.nest import is_nested_or_composite as is_sequence_or_composite

# fmt: off
__all__ = [
    "assert_same_structure", "assert_shallow_structure", "flatten", "flatten_dict_items", "flatten_up_to",
    "flatten_with_joined_string_paths", "flatten_with_tuple_paths", "flatten_with_tuple_paths_up_to",
    "get_traverse_shallow_structure", "is_nested", "is_sequence", "is_sequence_or_composite", "map_structure",
    "map_structure_up_to", "map_structure_with_paths", "map_structure_with_tuple_paths",
    "map_structure_with_tuple_paths_up_to", "pack_sequence_as", "yield_flat_paths",
]
# fmt: on
