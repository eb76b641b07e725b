"""The steps from a stored graph to a network that is ready for the patterns."""

from collections.abc import Iterator
from dataclasses import dataclass

import tensorflow as tf

from tf2migrate.convert import samples
from tf2migrate.convert.graphs import ends, excerpt, shapes, simplify, switches
from tf2migrate.convert.graphs.arrays import simplify_arrays
from tf2migrate.convert.graphs.building import build
from tf2migrate.convert.graphs.excerpt import End
from tf2migrate.convert.graphs.files import Stored
from tf2migrate.convert.graphs.inputs import expected, likely_batches
from tf2migrate.convert.graphs.original import OriginalGraph
from tf2migrate.convert.job import Job, Refusal, first_line
from tf2migrate.convert.network import Network, Tensor, shown_shape
from tf2migrate.convert.tf_ops import VARIABLES, NodeDef, ends_pipeline, split_name


@dataclass
class Loaded:
    network: Network
    original: OriginalGraph
    samples: list[samples.Sample]
    outputs: list[End]
    cuts: list[End]

    def drop_idle_inputs(self) -> None:
        """One may have given only a size or a state of zeros. Its samples move to the end, for the original alone."""
        network, nodes = self.network, set(self.network.nodes())
        order = sorted(range(len(network.inputs)), key=lambda place: network.inputs[place].node not in nodes)
        for tensor in network.inputs:
            if tensor.node not in nodes:
                network.note(f"The model has no need of the input {tensor.node.name}.")
        self.samples = [[sample[place] for place in order] for sample in self.samples]
        self.original.inputs = [self.original.inputs[place] for place in order]
        network.inputs = [tensor for tensor in network.inputs if tensor.node in nodes] or network.inputs[:1]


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
    sizes = excerpt.measure_batch(definition)
    fed, chosen = ([end for end in side if end[0] not in sizes] for side in (fed, chosen))
    try:
        graph = excerpt.imported(definition)
    except (ValueError, tf.errors.OpError) as error:
        raise Refusal(f"TensorFlow can't load the graph: {first_line(error)}") from None

    def name_of(end: End) -> str:
        return f"{excerpt.fed_name(stored, end)}:0" if end in fed else f"{end[0]}:{end[1]}"

    network = build(stored, graph, [name_of(end) for end in outputs])
    keys = {split_name(name): key for key, name in ends.signature(stored)[1].items()}
    network.output_names = [keys.get(end) or ends.shown(end) for end in outputs]
    network.notes += [*stored.notes, *_left_out(stored, nodes, cuts, sizes)]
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
    tried = _learn_shapes(network, original, inference, job.sample)
    simplify.fold_constants(network)
    simplify.merge_duplicates(network)
    simplify.remove_idle_moves(network)
    return Loaded(network, original, tried, outputs, cuts)


def _left_out(stored: Stored, nodes: list[NodeDef], cuts: list[End], sizes: list[str]) -> Iterator[str]:
    for name in dict.fromkeys(name for name, _ in cuts if ends_pipeline(stored.nodes[name].op)):
        yield f"The input pipeline is left out: the model takes what {name} gave."
    for name in excerpt.dropped_updates(stored, nodes):
        yield f"The graph changes {name} as it runs. The model does not."
    for name in sizes:
        yield f"The length of the first input takes the place of {name}."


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
        listed = [f"  {each.node.name}  {each.dtype} {shown_shape(each.shape)}" for each in missing]
        raise Refusal("the outputs need more inputs; add these to --inputs:", *listed)
    return [found[name] for name in chosen if name in found] or list(found.values())


def _filler(placeholder: tf.Tensor) -> object:
    shape = [dim or 1 for dim in placeholder.shape] if placeholder.shape.rank else []
    return tf.zeros(shape, placeholder.dtype).numpy()


def _learn_shapes(
    network: Network, original: OriginalGraph, inference: switches.Inference, sample_file: str | None
) -> list[samples.Sample]:
    """Returns the samples that the original ran on."""
    takes = [expected(tensor, tensor.node.name) for tensor in network.inputs]
    given = samples.read_sample(sample_file, takes) if sample_file else None
    measured = shapes.measurable(network, inference)
    names = [tensor.name or "" for tensor in measured]
    trials = samples.trials(takes, given, lambda sample: original.shapes(sample, names), likely_batches(network))
    stated = [tensor.shape for tensor in network.inputs]
    shapes.adopt(network, measured, [sizes for _, sizes in trials])
    for tensor, shape in zip(network.inputs, stated, strict=True):
        if tensor.shape and any(tensor.shape[1:]) and (shape is None or shape[1:] != tensor.shape[1:]):
            network.note(f"The file leaves the shape of {tensor.node.name} open; trial runs gave {tensor.shape}.")
    return [sample for sample, _ in trials]
