"""One small pattern for each kind of layer. What none of them takes is written as ops."""

from tf2migrate.convert.graphs.simplify import remove_idle_moves
from tf2migrate.convert.network import Network
from tf2migrate.convert.patterns import (
    activations,
    convolutions,
    dense,
    merging,
    normalization,
    pooling,
    recurrent_layers,
    recurrent_loops,
    recurrent_steps,
    reshaping,
)

# A weight belongs to the first layer that claims it, and larger patterns come before their parts.
_PATTERNS = (
    dense.embeddings,
    activations.hard_sigmoids,
    recurrent_loops.loops,
    recurrent_loops.fused,
    recurrent_steps.cells,
    recurrent_steps.unrolled,
    remove_idle_moves,
    recurrent_layers.reversed_inputs,
    recurrent_layers.last_steps,
    recurrent_layers.layers,
    normalization.fused,
    normalization.grouped,
    normalization.spelled_out,
    normalization.unit_length,
    convolutions.convolutions,
    convolutions.transposed,
    convolutions.separable,
    dense.dense,
    activations.prelu,
    activations.functions,
    dense.on_last_axis,
    dense.biases,
    normalization.scales_and_offsets,
    dense.on_last_axis,
    activations.layers,
    pooling.windows,
    pooling.whole_axes,
    reshaping.dropouts,
    reshaping.rescaling,
    reshaping.reshapes,
    reshaping.borders,
    reshaping.crops,
    reshaping.resizes,
    merging.merges,
    remove_idle_moves,
)


def recognise(network: Network) -> None:
    for pattern in _PATTERNS:
        pattern(network)
