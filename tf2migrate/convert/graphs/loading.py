"""The steps from a stored graph to a network that is ready for the patterns."""

from dataclasses import dataclass

import tensorflow as tf

from tf2migrate.convert import samples
from tf2migrate.convert.graphs import ends, excerpt, shapes, simplify, switches
from tf2migrate.convert.graphs.arrays import simplify_arrays
from tf2migrate.convert.graphs.building import build
from tf2migrate.convert.graphs.excerpt import End
from tf2migrate.convert.graphs.files import Stored
from tf2migrate.convert.graphs.inputs import expected
from tf2migrate.convert.graphs.original import OriginalGraph
from tf2migrate.convert.job import Job, Refusal, first_line
from tf2migrate.convert.network import Network, Tensor
from tf2migrate.convert.tf_ops import VARIABLES, ends_pipeline, split_name


@dataclass
class Loaded:
    network: Network
    original: OriginalGraph
    samples: list[samples.Sample]
    outputs: list[End]
    cuts: list[End]


def load(stored: Stored, job: Job) -> Loaded:
    outputs = ends.named(stored, job.outputs, 1) or ends.infer_outputs(stored)
    chosen = ends.named(stored, job.inputs, 0)
    signed = {split_name(name): key for key, name in ends.signature(stored)[0].items() if name}
    wanted = chosen or [end for end in signed if end[0] in stored.nodes]
    cuts = [end for end in wanted if stored.nodes[end[0]].op != "Placeholder" and not _is_setting(stored, end)]
    nodes, cuts = excerpt.needed(stored, outputs, cuts)
    ends.require_convertible(stored, outputs, cuts, ends.obstacles(nodes, job.trusted))
    stored.read_variables([node.name for node in nodes if node.op in VARIABLES])
    fed = [(node.name, 0) for node in nodes if node.op == "Placeholder"] + cuts
    nodes = [node for node in nodes if node.op != "Placeholder"]
    definition = excerpt.graph_def(stored, nodes, {end: excerpt.shape_of(stored, end) for end in fed})
    try:
        graph = excerpt.imported(definition)
    except (ValueError, tf.errors.OpError) as error:
        raise Refusal(f"TensorFlow can't load the graph: {first_line(error)}") from None

    def name_of(end: End) -> str:
        return f"{excerpt.fed_name(stored, end)}:0" if end in fed else f"{end[0]}:{end[1]}"

    network = build(stored, graph, [name_of(end) for end in outputs])
    keys = {split_name(name): key for key, name in ends.signature(stored)[1].items()}
    network.output_names = [keys.get(end) or ends.shown(end) for end in outputs]
    network.notes += stored.notes
    for name in excerpt.dropped_updates(stored, nodes):
        network.note(f"The graph changes {name} as it runs. The model does not.")
    for name in (name for name, _ in cuts if ends_pipeline(stored.nodes[name].op)):
        network.note(f"The input pipeline is left out: the model takes what {name} ({stored.nodes[name].op}) gave.")
    simplify_arrays(network)
    inference = switches.resolve(network, {name for name, _ in chosen})
    network.inputs = _inputs(network, [name_of(end) for end in chosen], {tensor.name for tensor in inference.feeds})
    for tensor in network.inputs:
        tensor.node.name = next((key for end, key in signed.items() if name_of(end) == tensor.name), tensor.node.name)
    names = [tensor.name or "" for tensor in network.inputs]
    # A placeholder that only training reads must still be fed.
    weights = dict(stored.values) | {
        name_of(end)[:-2]: _filler(graph.get_tensor_by_name(name_of(end))) for end in fed if name_of(end) not in names
    }
    original = OriginalGraph(definition, weights, inference, names, [name_of(end) for end in outputs])
    takes = [expected(tensor, tensor.node.name) for tensor in network.inputs]
    given = samples.read_sample(job.sample, takes) if job.sample else None
    measured = shapes.measurable(network, inference)
    trials = samples.trials(takes, given, lambda sample: original.shapes(sample, [t.name or "" for t in measured]))
    _note_fixed_sizes(network, measured, [sizes for _, sizes in trials])
    simplify.fold_constants(network)
    simplify.merge_duplicates(network)
    simplify.remove_idle_moves(network)
    return Loaded(network, original, [sample for sample, _ in trials], outputs, cuts)


def _is_setting(stored: Stored, end: End) -> bool:
    """A switch or keep probability keeps its default, which may be the rate for training."""
    node = stored.nodes[end[0]]
    is_scalar = node.op == "PlaceholderWithDefault" and not excerpt.declared_shape(node)
    return is_scalar and any(word in node.name.lower() for word in ("keep", "drop", "train", "phase"))


def _inputs(network: Network, chosen: list[str], switches: set[str | None]) -> list[Tensor]:
    found = {node.output.name: node.output for node in sorted(network.each("Placeholder"), key=lambda n: n.position)}
    for name, tensor in list(found.items()):
        if "default" in tensor.node.attrs and name not in chosen:
            tensor.node.op, tensor.node.attrs = "Const", {"value": tensor.node.attrs["default"], "role": "constant"}
            del found[name]
    idle = [name.removesuffix(":0") for name in chosen if name not in found and name not in switches]
    if idle:
        raise Refusal(f"the outputs don't depend on {', '.join(idle)}; leave that out of --inputs")
    if not found:
        raise Refusal("the outputs depend on no input; name the tensors to feed with --inputs")
    missing = [tensor for name, tensor in found.items() if chosen and name not in chosen]
    if missing:
        raise Refusal(f"the outputs also need {', '.join(t.node.name for t in missing)}; add that to --inputs")
    return [found[name] for name in chosen if name in found] or list(found.values())


def _filler(placeholder: tf.Tensor) -> object:
    shape = [dim or 1 for dim in placeholder.shape] if placeholder.shape.rank else []
    return tf.zeros(shape, placeholder.dtype).numpy()


def _note_fixed_sizes(network: Network, measured: list[Tensor], runs: list[list[tuple[int, ...]]]) -> None:
    stated = [tensor.shape for tensor in network.inputs]
    shapes.adopt(network, measured, runs)
    for tensor, shape in zip(network.inputs, stated, strict=True):
        if shape != tensor.shape and tensor.shape and any(tensor.shape[1:]):
            network.note(f"The file leaves the shape of {tensor.node.name} open; trial runs gave {tensor.shape}.")
