"""`tf.contrib.training`: `HParams`, and tf_slim's training and evaluation loops."""

# ruff: noqa: F403, F405
from tf_slim.training.evaluation import *
from tf_slim.training.training import *

from . import slim_repairs  # noqa: F401
from .hparams import HParams

# fmt: off
__all__ = [
    "HParams", "StopAfterNEvalsHook", "SummaryAtEndHook", "add_gradients_summaries", "checkpoints_iterator",
    "clip_gradient_norms", "clip_gradient_norms_fn", "create_train_op", "evaluate_once", "evaluate_repeatedly",
    "get_or_create_eval_step", "multiply_gradients", "train", "wait_for_new_checkpoint",
]
# fmt: on
