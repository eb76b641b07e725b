"""The sweep's probes: small programs that call one Keras name with its defaults, or with one thing changed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Probe(NamedTuple):
    name: str
    condition: str  # "default", `keyword=value`, or words for the data or the model around it
    code: str


def _table(text: str) -> dict[str, list[str]]:
    """Lines of `key key: value; value`."""
    rows = (line.strip().split(": ", 1) for line in text.strip().splitlines())
    return {key: values.split("; ") for keys, values in rows for key in keys.split()}


# By parameter, or by `Name.parameter`. The first value serves where one is required.
VALUES = _table("""
    units filters output_dim input_dim key_dim n rep num_classes: 3
    num_heads groups depth_multiplier value_dim strides dilation_rate k power depth_factor: 2
    kernel_size pool_size size: 2; 3
    height_factor width_factor: 2
    height width: 3
    cropping: 1; 2
    padding: "same"; "causal"
    output_padding: 0
    data_format: "channels_first"; "channels_last"
    activation recurrent_activation: "sigmoid"; "relu"; "softmax"; "hard_sigmoid"
    use_bias center scale unit_forget_bias keepdims return_sequences return_state go_backwards stateful: True; False
    unroll reset_after normalize from_logits use_scale nesterov amsgrad centered staircase cycle mask_zero: True; False
    implementation: 1; 2
    axis: 1; 0; -1
    axes: 1; 2; (1, 2)
    shared_axes: [1]
    rate stddev level p alpha theta threshold negative_slope mean offset label_smoothing delta gamma: 0.3
    dropout recurrent_dropout l l1 l2 min_value minval decay_rate thresholds mask_value: 0.3
    max_value maxval gain value Rescaling.scale VarianceScaling.scale: 0.8
    momentum rho beta_1 beta_2 schedule_decay: 0.5
    epsilon decay initial_accumulator_value weight_decay clipnorm clipvalue lr learning_rate: 0.05
    l1_regularization_strength l2_regularization_strength initial_learning_rate end_learning_rate: 0.05
    decay_steps first_decay_steps: 3
    boundaries: [2]
    values: [0.1, 0.01]
    recall precision specificity sensitivity: 0.5
    top_k class_id seed: 1
    curve: "PR"
    num_thresholds: 20
    reduction: "sum"; "none"
    mode: "fan_out"; "fan_avg"
    distribution: "uniform"; "normal"; "truncated_normal"; "untruncated_normal"
    interpolation: "bilinear"; "nearest"
    merge_mode: "sum"; "mul"; "ave"; None
    pool_mode: "avg"
    target_shape: (2, -1)
    dims: (2, 1)
    function: lambda x: x * 2
    layer: keras.layers.SimpleRNN(3, return_sequences=True)
    TimeDistributed.layer: keras.layers.Dense(3)
    cell: keras.layers.SimpleRNNCell(3)
    cells: [keras.layers.SimpleRNNCell(3), keras.layers.SimpleRNNCell(2)]
    ZeroPadding1D.padding ZeroPadding2D.padding ZeroPadding3D.padding: 2
    dtype: "float64"
""")
_FUNCTION_CALLS = _table("""
    dot batch_dot equal not_equal greater greater_equal less less_equal maximum minimum: x, y
    concatenate stack: [x, y]
    arange: 1, 7
    eye: 3
    ones zeros: (2, 3)
    constant cast_to_floatx variable: np.arange(3)
    cast: x, "int32"
    clip: x, -0.5, 0.5
    pow: x, 2
    bias_add: x, y[(0,) * (len(x.shape) - 1)]
    batch_normalization: x, y, y * y, y, y
    normalize_batch_in_training: x, y[(0,) * (len(x.shape) - 1)], y[(1,) * (len(x.shape) - 1)], [0, 1]
    conv1d conv3d: x, y
    conv2d depthwise_conv2d: x, y
    conv2d_transpose: x, y, (3, 5, 5, 3)
    separable_conv2d: x, y, tf.ones((1, 1, 9, 2))
    pool2d: x, (2, 2)
    pool3d: x, (2, 2, 2)
    gather: x, [0, 0, 2]
    one_hot: [0, 2], 3
    in_top_k: x, [0, 1, 2], 1
    in_train_phase in_test_phase: x, y
    switch: x > 0, x, y
    map_fn: tf.sin, x
    foldl foldr: lambda total, each: total * each, x
    permute_dimensions: x, (1, 0, 2)
    repeat: x, 2
    repeat_elements: x, 2, 1
    reshape: x, (3, -1)
    resize_images: x, 2, 2, "channels_last"
    resize_volumes: x, 2, 2, 2, "channels_last"
    reverse: x, 1
    squeeze: x[:, :1], 1
    tile: x, [1, 2, 1]
    rnn: lambda step, states: (step + states[0], [step * states[0]]), x, [y[:, 0]]
    ctc_batch_cost: tf.ones((3, 1)), tf.nn.softmax(x), tf.fill((3, 1), 3), tf.fill((3, 1), 1)
    ctc_decode: tf.nn.softmax(x), tf.fill((3,), 3)
    epsilon floatx image_data_format backend: *()
""")
_FUNCTION_VALUES = _table("""
    strides: (2, 2)
    conv1d.strides conv1d.dilation_rate: 2
    dilation_rate: (2, 2)
    batch_dot.axes: 1; (1, 1); (1, 2); (2, 1); (2, 2); (3, 2); (3, 3)
    rnn.mask: x[:, :, 0] > 0
""")
_RANDOM = re.compile(r"Dropout|Noise|^random_|^truncated_normal$|^dropout$")
_MERGES = {"add", "average", "concatenate", "dot", "maximum", "minimum", "multiply", "subtract"}
_TAKES_TWO = _MERGES | {"attention", "additiveattention"}
_SEQUENTIAL = re.compile(r"RNN|LSTM|GRU|Bidirectional|TimeDistributed|Attention|1D")
_NOT_PROBED = {"serialize", "deserialize", "get", "Input", "InputLayer", "InputSpec", "Layer", "Wrapper"}
_FIT = """\
model = bench.fixed(keras.models.Sequential([{layers}]))
model.compile(optimizer={optimizer}, loss={loss}, metrics=[{metrics}])
x, y = {x}, {y}
history = model.fit(x, y, batch_size=4, epochs={epochs}, shuffle=False, verbose=0{more}).history
result = [history["loss"], model.evaluate(x, y, batch_size=4, verbose=0), model.get_weights()]
"""
_EVALUATE = """\
model = bench.fixed(keras.models.Sequential([keras.layers.Dense(3, activation="{end}", input_shape=(4,))]))
model.compile(optimizer="sgd", loss="mse", metrics=[{metric}])
result = model.evaluate(bench.numbers(6, 4) * 3, {y}, batch_size=4, verbose=0)
"""


def fit(**parts: object) -> str:
    usual = {
        "layers": "keras.layers.Dense(3, input_shape=(4,))",
        "optimizer": '"sgd"',
        "loss": '"mse"',
        "x": "bench.numbers(6, 4)",
        "y": "bench.one_hot(6, 3)",
        "epochs": 2,
    }
    return _FIT.format(**{"metrics": "", "more": "", **usual, **parts})


class Callable(NamedTuple):
    name: str
    required: list[str]
    optional: list[str]

    @property
    def leaf(self) -> str:
        return self.name.rpartition(".")[2]

    def values(self, parameter: str, first: dict[str, list[str]] | None = None) -> list[str]:
        keys = (f"{self.leaf}.{parameter}", parameter)
        return next((table[key] for table in (first or {}, VALUES) for key in keys if key in table), [])

    def calls(self, given: str | None = None, values: dict[str, list[str]] | None = None) -> Iterator[tuple[str, str]]:
        """The condition and the text of each call: first with the defaults, then with one argument changed."""
        needed = {name: (self.values(name) or ["None"])[0] for name in (self.required if given is None else ())}
        others = [(name, each) for name in needed for each in self.values(name)[1:]]
        others += [(name, each) for name in self.optional for each in self.values(name, values)]
        for changed in [{}, *({name: each} for name, each in others)]:
            keywords = {**needed, **changed}
            first = [given] if given else [keywords.pop(name) for name in needed]
            text = ", ".join([*first, *(f"{name}={each}" for name, each in keywords.items())])
            yield "".join(f"{name}={each}" for name, each in changed.items()) or "default", f"keras.{self.name}({text})"


def _shape(rank: int) -> str:
    return ", ".join(map(str, (2, *(5, 6, 4)[: rank - 2], 4)))


def _layers(made: Callable) -> Iterator[tuple[str, str]]:
    leaf = made.leaf
    if leaf in _MERGES:
        two = "bench.numbers(2, 5, 4), bench.numbers(2, 5, 4, seed=1)"
        for condition, call in made.calls("pair" + ", 2" * (leaf == "dot")):
            yield condition, f"result = bench.layer(lambda pair: {call}, {two})"
        return
    spatial = re.search(r"(\d)D", leaf)
    rank = int(spatial[1]) + 2 + ("ConvLSTM" in leaf) if spatial else 4 if re.match("Resiz|Center", leaf) else 3
    rank = 2 if leaf == "RepeatVector" else rank

    def program(call: str, rank: int, more: str = "") -> str:
        data = [f"bench.numbers({_shape(rank)}, seed={seed})" for seed in range(1 + (leaf.lower() in _TAKES_TWO))]
        data = [f"bench.ids({_shape(rank)})"] if leaf == "Embedding" else data
        data = [f"bench.padded({each})" if "mask" in more else each for each in data]
        call = f"keras.layers.RNN({call})" if leaf.endswith(("Cell", "Cells")) else call
        return f"result = bench.layer({call}, {', '.join(data)}{more})"

    for condition, call in made.calls():
        if condition.startswith(("dtype", "seed")) or (spatial and spatial[1] == "3" and condition != "default"):
            continue
        is_default = condition == "default"
        is_slow = re.search("RNN|LSTM|GRU", call) and not is_default  # gradients through a loop
        yield condition, program(call, rank, ", gradients=False" if is_slow else "")
        if rank == 3 and (is_default or condition in ("return_sequences=True", "go_backwards=True")):
            yield "mask" if is_default else f"mask, {condition}", program(call, rank, ", mask=True")
        if is_default and not spatial and not _SEQUENTIAL.search(leaf):
            yield from ((f"rank {other}", program(call, other)) for other in (2, 4) if other != rank)
        if is_default and _RANDOM.search(leaf):
            ones = f"tf.ones((40000,{' 1,' * (rank - 2)} 1))"
            yield "training", f"result = bench.spread({call}({ones}, training=True))"
    for rank in (2, 3, 4) if leaf == "BatchNormalization" else ():
        shape = (6, *(2,) * (rank - 2), 3)
        layers = f"keras.layers.BatchNormalization(momentum=0.5, input_shape={shape[1:]})"
        yield f"training, rank {rank}", fit(layers=layers, x=f"bench.numbers{shape}", y=f"bench.one_hot{shape}")


def _scores(made: Callable) -> Iterator[tuple[str, str]]:
    """Losses and metrics, as functions, as objects and by name in `compile`."""
    leaf, is_loss = made.leaf, made.name.startswith("losses.")
    is_sparse, end = "sparse" in leaf.lower(), "sigmoid" if "binary" in leaf.lower() else "softmax"

    def labels(*shape: int) -> str:
        if is_sparse:
            return f"bench.ids{(*shape[:-1], 1)}.astype('float32')"
        return f"bench.one_hot{shape}" + " + 1" * bool(re.search("(?i)mape|percentage", leaf))

    is_object = leaf[0].isupper() and leaf not in ("KLD", "MAE", "MAPE", "MSE", "MSLE")
    if is_object and not is_loss:
        yield from (
            (condition, _EVALUATE.format(end=end, metric=call, y=labels(6, 3))) for condition, call in made.calls()
        )
        return
    for condition, call in made.calls(None if is_object else "y, x"):
        # Keras 2.2 and Keras 3 leave it to `compile` to reduce some metrics.
        score = f"{call}{'(y, x)' * is_object}" if is_loss else f"tf.reduce_mean({call})"
        compute = f"result = bench.function(lambda x: {score}"
        yield condition, f"y = tf.constant({labels(6, 3)})\n{compute}, bench.probabilities(6, 3))"
        if condition == "default":
            yield "rank 3", f"y = tf.constant({labels(2, 4, 3)})\n{compute}, bench.probabilities(2, 4, 3))"
            if "hinge" not in leaf.lower():  # whose kink is there
                yield "zeros and ones", f"y = tf.constant({labels(6, 3)})\n{compute}, bench.one_hot(6, 3, seed=1))"
            given = call if is_object else f'"{leaf}"'
            if not is_loss and not leaf.isupper():
                yield "by name", _EVALUATE.format(end=end, metric=given, y=labels(6, 3))
            elif is_loss and not leaf.isupper():
                layers = f'keras.layers.Dense(3, activation="{end}", input_shape=(4,))'
                yield "by name", fit(layers=layers, loss=given, y=labels(6, 3))
                if "crossentropy" in leaf.lower():
                    yield "saturated", fit(layers=layers, loss=given, x="bench.numbers(6, 4) * 200", y=labels(6, 3))


def _functions(made: Callable) -> Iterator[tuple[str, str]]:
    """The backend, and activations."""
    leaf = made.leaf
    if _RANDOM.search(leaf):
        given = "tf.ones((200, 200)), 0.3" if leaf == "dropout" else "(200, 200)" + ", 0.0, 1.0" * ("variable" in leaf)
        yield from ((condition, f"result = bench.spread({call})") for condition, call in made.calls(given))
        return
    is_entropy = "crossentropy" in leaf
    labels = "tf.argmax(y, -1)" if "sparse" in leaf else "tf.round(tf.sigmoid(y))"
    listed = _FUNCTION_CALLS.get(leaf, ["x" * (len(made.required) == 1)])[0]
    given = f"{labels}, tf.sigmoid(x)" if is_entropy else listed
    if not given or leaf.startswith(("set_", "manual_")):  # these would change the probes that follow
        return
    spatial = re.search(r"(\d)d", leaf)
    only = (
        int(spatial[1]) + 2
        if spatial
        else {"resize_images": 4, "resize_volumes": 5, "repeat": 2, "in_top_k": 2}.get(leaf)
    )
    for condition, call in made.calls(given, _FUNCTION_VALUES):
        for rank in [only] if only else (3, 2, 4) if condition == "default" or leaf == "batch_dot" else [3]:
            shape = (3,) * rank
            words = [condition] * (condition != "default") + [f"rank {rank}"] * (rank != (only or 3))
            arrays = f"bench.numbers{shape}, bench.numbers(*{shape}, seed=1)"
            yield ", ".join(words) or condition, f"result = bench.function(lambda x, y: {call}, {arrays})"
        if condition == "default" and (is_entropy or made.name.startswith("activations.")):
            arrays = "bench.numbers(3, 3) * 40, bench.numbers(3, 3, seed=1)"
            yield "saturated", f"result = bench.function(lambda x, y: {call}, {arrays})"
    if made.name.startswith("activations."):
        yield "by name", f'result = bench.layer(keras.layers.Activation("{leaf}"), bench.numbers(3, 3) * 3)'


def _penalties(made: Callable) -> Iterator[tuple[str, str]]:
    """Regularizers and constraints."""
    for condition, made_by in made.calls():
        call = f"lambda x: {made_by}(x) + 0 * x"  # a penalty may be a plain zero
        yield condition, f"result = bench.function({call}, bench.numbers(4, 3) * 2)"
        if condition == "default":
            yield "rank 4", f"result = bench.function({call}, bench.numbers(3, 3, 2, 2) * 2)"


def _initializers(made: Callable) -> Iterator[tuple[str, str]]:
    for condition, call in made.calls():
        if not condition.startswith("dtype"):
            yield condition, f"result = bench.spread({call}((300, 200)))"
        if condition == "default":
            yield "rank 4", f"result = bench.spread({call}((3, 3, 60, 100)))"
            weights = f'keras.layers.Dense(200, kernel_initializer="{made.leaf}", input_shape=(300,))'
            yield "by name", f"result = bench.spread(keras.models.Sequential([{weights}]).get_weights()[0])"
        if condition in ("default", "seed=1"):
            layers = "[keras.layers.Dense(4, kernel_initializer=start, input_shape=(4,)) for _ in range(2)]"
            yield (
                "shared" if condition == "default" else f"shared, {condition}",
                f"start = {call}\nweights = keras.models.Sequential({layers}).get_weights()\n"
                "result = np.array_equal(weights[0], weights[2])",
            )


def _optimizers(made: Callable) -> Iterator[tuple[str, str]]:
    if "schedules" in made.name:
        for condition, call in made.calls():
            yield condition, f"result = bench.value([{call}(tf.constant(step)) for step in range(6)])"
        return
    for condition, call in made._replace(optional=[*made.optional, "clipnorm", "clipvalue", "decay"]).calls():
        # Steps are scaled up, so that the default rates move the weights by more than the tolerance.
        steps = "\nresult[2] = [(a - b) * 100 for a, b in zip(result[2], bench.fixed(model).get_weights())]"
        yield condition, fit(optimizer=call) + steps
        if condition in ("default", "momentum=0.5"):
            layers = "keras.layers.Embedding(5, 3, input_length=2), keras.layers.GlobalAveragePooling1D()"
            x = "np.array([[0, 0], [0, 1], [1, 1], [0, 2], [3, 3], [3, 0]])"
            words = "embedding" if condition == "default" else f"embedding, {condition}"
            yield words, fit(optimizer=call, layers=f"keras.layers.InputLayer((2,)), {layers}", x=x) + steps
        if condition == "default":
            yield "by name", fit(optimizer=f'"{made.leaf.lower()}"') + steps
            yield "small gradients", fit(optimizer=call, loss="lambda y, x: (y - x) * 1e-3") + steps


_FAMILIES = {
    "activations": _functions,
    "backend": _functions,
    "constraints": _penalties,
    "initializers": _initializers,
    "layers": _layers,
    "losses": _scores,
    "metrics": _scores,
    "optimizers": _optimizers,
    "regularizers": _penalties,
}


def generated(signatures: dict[str, list[str]]) -> Iterator[Probe]:
    """`signatures` has each name's parameters, as probe_keras.py words them."""
    for name, words in signatures.items():
        family = _FAMILIES.get(name.partition(".")[0])
        required = [word for word in words if word.isidentifier()]
        made = Callable(name, required, [word.removesuffix("=...") for word in words if "=" in word])
        if family and made.leaf not in _NOT_PROBED and "experimental" not in name and "legacy" not in name:
            yield from (Probe(name, condition, code) for condition, code in dict(family(made)).items())


def written() -> Iterator[Probe]:
    """scenarios.txt: `=== names | condition`, then a program, or the parts of `fit` as `part: value` lines."""
    text = Path(__file__).with_name("scenarios.txt").read_text(encoding="utf-8")
    for block in text.split("\n=== ")[1:]:
        title, _, body = block.partition("\n")
        names, _, condition = title.partition(" | ")
        parts = dict(re.findall(r"^(\w+): (.*)$", body, re.M))
        lines = re.sub(r"(?m)^\w+: .*$", "", body.replace("...\n", fit(**parts)))
        yield from (Probe(name, condition or "default", lines.strip()) for name in names.split())
