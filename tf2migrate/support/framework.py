"""`tf.contrib.framework`: arg scopes and variable helpers from tf_slim, the rest from TensorFlow."""

# ruff: noqa: F403, F405
import tensorflow.compat.v1 as tf
from tensorflow.python.framework.smart_cond import smart_case, smart_cond, smart_constant_value
from tensorflow.python.util.deprecation import deprecated, deprecated_arg_values, deprecated_args
from tf_slim import add_arg_scope, arg_scope, arg_scoped_arguments, current_arg_scope, has_arg_scope
from tf_slim.ops.variables import *

from . import nest, slim_repairs  # noqa: F401

# fmt: off
__all__ = [
    "TensorSpec", "VariableDeviceChooser", "add_arg_scope", "add_model_variable", "arg_scope", "arg_scoped_arguments",
    "argsort", "assert_global_step", "assert_or_get_global_step", "assert_same_float_dtype", "assert_scalar",
    "assign_from_checkpoint", "assign_from_checkpoint_fn", "assign_from_values", "assign_from_values_fn",
    "convert_to_tensor_or_sparse_tensor", "create_global_step", "current_arg_scope", "deprecated",
    "deprecated_arg_values", "deprecated_args", "filter_variables", "get_global_step", "get_local_variables",
    "get_model_variables", "get_name_scope", "get_or_create_global_step", "get_trainable_variables",
    "get_unique_variable", "get_variable_full_name", "get_variables", "get_variables_by_name",
    "get_variables_by_suffix", "get_variables_to_restore", "global_variable", "has_arg_scope", "init_from_checkpoint",
    "is_tensor", "list_variables", "load_checkpoint", "load_variable", "local_variable", "model_variable", "nest",
    "smart_case", "smart_cond", "smart_constant_value", "sort", "variable",
]
# fmt: on

TensorSpec = tf.TensorSpec
argsort = tf.argsort
assert_same_float_dtype = tf.debugging.assert_same_float_dtype
assert_scalar = tf.debugging.assert_scalar
convert_to_tensor_or_sparse_tensor = tf.convert_to_tensor_or_sparse_tensor
is_tensor = tf.is_tensor
sort = tf.sort


def get_name_scope() -> str:
    return tf.get_default_graph().get_name_scope()


def load_checkpoint(filepattern: str) -> tf.train.NewCheckpointReader:
    return tf.train.load_checkpoint(filepattern)


def list_variables(checkpoint_dir: str) -> list[tuple[str, list[int]]]:
    return tf.train.list_variables(checkpoint_dir)


def load_variable(checkpoint_dir: str, name: str) -> object:
    return tf.train.load_variable(checkpoint_dir, name)


def init_from_checkpoint(checkpoint_dir: str, assignment_map: dict) -> None:
    tf.train.init_from_checkpoint(checkpoint_dir, assignment_map)
