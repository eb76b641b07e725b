"""What each installed name means for a conversion. TensorFlow's are written without "tensorflow."."""

from __future__ import annotations

import ast

from tf2migrate.native.tf import symbols
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, constant

SESSIONS = ("Session", "InteractiveSession")
GRAPH_SWITCHES = (
    "disable_v2_behavior", "disable_eager_execution", "disable_resource_variables", "disable_control_flow_v2",
)  # fmt: skip
SETTINGS = ("ConfigProto", "GPUOptions", "GraphOptions", "OptimizerOptions")
WRITERS = ("summary.FileWriter", "train.SummaryWriter")
GLOBAL_INITIALIZERS = ("global_variables_initializer", "initialize_all_variables", "initializers.global_variables")
LOCAL_INITIALIZERS = ("local_variables_initializer", "initialize_local_variables", "initializers.local_variables")
VARIABLES = ("Variable", "get_variable", "train.get_or_create_global_step", "train.create_global_step")
# These work the same around a builder as inside one.
SCOPES = ("variable_scope", "name_scope", "device")
QUEUE_STARTS = ("train.start_queue_runners", "train.queue_runner.start_queue_runners")
GRAPH_WRITERS = ("train.write_graph", "io.write_graph")
FREEZERS = tuple(f"{each}graph_util.convert_variables_to_constants" for each in ("", "python.framework."))
# What an earlier run has written.
_BETWEEN_BUILDERS = tuple(
    f"tf1_support.traced.{name}"
    for name in (
        "Model", "SummaryWriter", "build", "freeze", "initialize", "minimize_w", "name_scope", "reset", "start_",
        "variable_scope", "write_graph",
    )
)  # fmt: skip
_OWN_LIBRARIES = ("tensorflow.", "tf_slim.", "tensorflow_probability.", "tf1_support.")
_MAKE_NO_TENSORS = (
    *SESSIONS, *GRAPH_SWITCHES, *SETTINGS, *WRITERS, "Graph", "get_default_graph", "reset_default_graph",
    "get_default_session", "train.Saver", "set_random_seed", "random.set_random_seed", "app.run", "Summary",
    "HistogramProto", "Dimension", "train.checkpoint_exists", "train.NewCheckpointReader", "train.list_variables",
    "train.load_", "train.Checkpoint", "nest.", "tf1_support.nest", "python.platform.", "python.client.device_lib",
    "python.util.", "compat.", "disable_", "test.", "python.pywrap_tensorflow", "train.SequenceExample",
    "train.update_checkpoint_state", "RegisterGradient", "python.framework.ops.RegisterGradient",
    "keras.preprocessing.", "keras.utils.", "tf1_support.crf.viterbi_decode", "tf1_support.training.HParams",
    "tf1_support.learn.", "train.Coordinator", "train.global_step", "tf1_support.traced.checkpoints",
    "make_ndarray", "make_tensor_proto", "tf1_support.traced.set_seed",
    *QUEUE_STARTS, *GRAPH_WRITERS, *FREEZERS, *_BETWEEN_BUILDERS,
)  # fmt: skip
# These return what the model has made, and add nothing to it.
_LOOK_UPS = (
    "trainable_variables", "global_variables", "all_variables", "local_variables", "get_collection",
    "moving_average_variables", "model_variables", "train.get_global_step",
)  # fmt: skip
_ONCE = (
    "os.makedirs", "os.mkdir", "os.system", "os.remove", "os.rename", "os.rmdir", "os.unlink", "os.chdir", "shutil.",
    "subprocess.", "numpy.save", "pickle.dump", "json.dump", "logging.FileHandler", "logging.basicConfig", "urllib.",
    "multiprocessing.", "matplotlib.", "gym.make", "time.sleep", "sys.exit", "tensorflow.gfile.M", "tensorflow.gfile.D",
    "tensorflow.gfile.C", "tensorflow.gfile.R", "tensorflow.flags.DEFINE", "tensorflow.app.flags.DEFINE",
    "absl.flags.DEFINE", *_BETWEEN_BUILDERS,
)  # fmt: skip
_ONCE_METHODS = {"write", "writelines", "writerow", "addHandler", "add_argument", "mkdir", "to_csv", "next_batch"}
_CHEAP = ("numpy.", "math.", "os.path.", "collections.", "functools.", "itertools.", "copy.", "logging.", "time.time")

_SUPERVISED = "runs the Session for you", "use a plain Session and Saver first"
_PROTOCOL_BUFFER = "needs the graph as a protocol buffer", "move this to a script of its own"
_CLUSTER = "spreads the graph over a cluster", "use tf.distribute, or remove it"
_OWN_SESSION = "keeps a graph or a Session of its own", "replace its layers with tf.layers, or port the model to Keras"
_RESTORES = "restores variables through the graph", "use a Saver with a var_list"
_UNSUPPORTED = {
    _SUPERVISED: (
        "train.Supervisor", "train.Monitored", "train.SingularMonitored", "train.SessionManager", "estimator",
        "tf1_support.estimator", "tf1_support.tpu", "tf1_support.slim.learning", "tf1_support.slim.evaluation",
        "tf_slim.learning", "tf_slim.evaluation", "python.debug", "tf_slim.queues", "tf1_support.slim.queues",
    ),
    _PROTOCOL_BUFFER: (
        "train.import_meta_graph", "train.export_meta_graph", "import_graph_def",
        "graph_util", "python.framework.graph_util", "python.tools", "saved_model", "python.saved_model", "lite",
        "profiler", "RunOptions", "RunMetadata", "tf1_support.freezing", "tf1_support.graph_editor",
        "tf1_support.pruning",
    ),
    _CLUSTER: ("train.ClusterSpec", "train.Server", "train.replica_device_setter", "train.SyncReplicas", "horovod"),
    _OWN_SESSION: (
        "keras.layers", "keras.models", "keras.Model", "keras.Sequential", "keras.Input", "keras.backend",
        "keras.applications", "keras.optimizers", "tflearn", "sonnet", "tensorflow_hub", "tensorlayer", "edward",
        "tensorpack", "prettytensor", "gpflow",
    ),
    _RESTORES: (
        "train.init_from_checkpoint", "train.warm_start", "tf1_support.slim.assign_from", "tf_slim.assign_from",
        "tf1_support.framework.assign_from", "tf1_support.framework.init_from",
    ),
    ("splits a variable into parts", "remove the partitioner"): (
        "fixed_size_partitioner", "variable_axis_size_partitioner", "min_max_variable_partitioner",
    ),
    ("chooses an iterator by its handle", "use one re-initializable iterator"): ("data.Iterator.from_string_handle",),
    ("has no TF2 form", "see this line's other finding"): ("contrib",),
    ("turns eager execution on", "move the eager part to a script of its own"): ("enable_eager_execution",),
    ("shares the model's Python objects while a step is traced", "use tf.data or processes"): (
        "threading.Thread", "concurrent.futures.ThreadPoolExecutor", "multiprocessing.pool.ThreadPool", "_thread",
    ),
}  # fmt: skip


def short(name: str | None) -> str:
    return (name or "").removeprefix("tensorflow.")


def called(module: Module, node: ast.AST | None) -> str:
    """The name of the TensorFlow function that this calls, or ""."""
    name = module.called(node) or ""
    return short(name) if name.startswith(_OWN_LIBRARIES) else ""


def calls(module: Module, *names: str) -> list[ast.Call]:
    return module.calls(*(f"tensorflow.{name}" for name in names))


def gives_model_parts(name: str) -> bool:
    """Whether this function, by its short name, returns tensors, variables, or objects that make them."""
    is_ordinary = name.startswith(symbols.SUPPORT_WITHOUT_A_GRAPH) or symbols.is_ordinary_python(name)
    return bool(name) and not is_ordinary and not name.startswith(_MAKE_NO_TENSORS)


def builds(name: str) -> bool:
    """Whether calling it adds to the model."""
    last = name.rpartition(".")[2]
    is_recipe = last.endswith(("Optimizer", "_regularizer")) or (
        "initializer" in name and "variables" not in name and "tables" not in name
    )
    return gives_model_parts(name) and not is_recipe and name not in _LOOK_UPS


def happens_once(module: Module, call: ast.Call) -> bool:
    """Whether the call has an effect outside the process's memory, which tracing it again would repeat."""
    name = module.called(call) or ""
    if isinstance(call.func, ast.Name) and not name:
        mode = constant(module, argument(call, "mode", 1), "r") if call.func.id == "open" else "r"
        return call.func.id in ("input", "exit") or bool(set(str(mode)) & set("wax"))
    method = getattr(call.func, "attr", "")
    is_tensor_array = method == "write" and len(call.args) + len(call.keywords) > 1
    return name.startswith(_ONCE) if name else method in _ONCE_METHODS and not is_tensor_array


def is_cheap(name: str) -> bool:
    return name.startswith((*_CHEAP, *_OWN_LIBRARIES)) and not name.startswith(("numpy.load", "tf1_support.input_data"))


def unsupported(name: str) -> tuple[str, str] | None:
    """What is wrong with the name, and what to do about it."""
    name = short(name).removeprefix("tf_") if name.startswith("tf_keras") else short(name)
    if name in FREEZERS:
        return None
    return next((advice for advice, prefixes in _UNSUPPORTED.items() if name.startswith(prefixes)), None)
