"""What in one file needs Keras 2."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf2migrate.analysis.dialect import Dialect, runs_in_graph
from tf2migrate.analysis.guards import is_guarded
from tf2migrate.analysis.keras_uses import IMPORTS_KERAS2, Cause, keras_uses, near_keras, program_has
from tf2migrate.analysis.module import Module
from tf2migrate.analysis.names import is_under

# TF1's layers and RNN cells are subclasses of Keras 2's, by whichever name they are reached.
BUILT_ON_KERAS2 = (
    "tensorflow.layers",
    "tensorflow.nn.rnn_cell",
    "tensorflow.contrib.cudnn_rnn",
    "tensorflow.contrib.rnn",
    "tensorflow.contrib.seq2seq",
    "tensorflow.python.layers",
    "tensorflow.python.ops.rnn_cell",
    "tensorflow.python.ops.rnn_cell_impl",
    "tf1_support.rnn",
    "tf1_support.seq2seq",
)
_NEEDS_NO_KERAS = ("tensorflow.contrib.seq2seq.sequence_loss", "tensorflow.python.layers.utils")
_MAKES_NO_TENSORS = ("", "__version__", "datasets", "preprocessing", "utils")


def first_cause(module: Module) -> Cause | None:
    return next(_causes(module), None)


def _causes(module: Module) -> Iterator[Cause]:
    yield from _tf1_layers(module)
    if near_keras(module) and not program_has(module, IMPORTS_KERAS2):
        yield from _keras_in_graph(module)


def _tf1_layers(module: Module) -> Iterator[Cause]:
    references = module.references(*BUILT_ON_KERAS2)
    for reference in sorted(references, key=lambda reference: isinstance(reference.node, ast.alias)):
        if any(is_under(reference.name, name) for name in _NEEDS_NO_KERAS):
            continue
        if is_guarded(module, reference.node) and module.dialect not in (Dialect.TF1, Dialect.COMPAT):
            continue
        yield Cause(reference.node, reference.name.replace("tensorflow", "tf", 1), "is built on Keras 2")


def _keras_in_graph(module: Module) -> Iterator[Cause]:
    for use in keras_uses(module):
        if not isinstance(use.node, ast.alias) and use.home.partition(".")[0] not in _MAKES_NO_TENSORS:
            if runs_in_graph(module):
                yield Cause(use.node, f"{use.spelled} in graph mode", "works only on Keras 2")
            return
