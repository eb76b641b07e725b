"""Seeded small TF1 programs, varied in shape and spelling. Each prints numbers that depend on nothing but its text.

Some hold a trap, such as a constant that changes after the graph is built. Declining those is right too.
"""

# ruff: noqa: E501  (each choice is one line of the generated program)
import random
from textwrap import indent

OPTIMIZERS = [
    "GradientDescentOptimizer({rate})",
    "GradientDescentOptimizer(learning_rate={rate})",
    "AdamOptimizer({rate})",
    "AdamOptimizer({rate}, 0.5, epsilon=1e-3)",
    "MomentumOptimizer({rate}, 0.9)",
    "MomentumOptimizer({rate}, momentum=0.5, use_nesterov=True)",
    "RMSPropOptimizer({rate})",
    "AdagradOptimizer({rate})",
    "AdadeltaOptimizer({rate}, 0.5)",
]
SCHEDULES = [
    "tf.train.exponential_decay(0.1, global_step, 2, 0.5)",
    "tf.train.exponential_decay(0.1, global_step, decay_steps=2, decay_rate=0.5, staircase=True)",
    "tf.train.piecewise_constant(global_step, [1, 3], [0.1, 0.05, 0.01])",
    "tf.train.polynomial_decay(0.1, global_step, 4, 0.01)",
    "tf.train.inverse_time_decay(0.1, global_step, 1, 0.5)",
    "tf.train.cosine_decay(0.1, global_step, 6)",
]
HEADER = """\
import numpy as np
import tensorflow as tf

rng = np.random.RandomState({seed})
XS = rng.randn(12, 3)
YS = np.eye(3)[rng.randint(3, size=12)]
SCALE = 0.7
MIX = rng.rand(3).astype("float32")


def start(*shape):
    return (0.5 * rng.randn(*shape)).astype("float32")


def show(label, value):
    print(label, np.shape(value), np.asarray(value).dtype, *["%.4f" % (round(float(v), 4) + 0.0) for v in np.ravel(value)])

"""
HELPERS = {
    "affine": """
def affine(inputs, size, activation=None):
    # one layer
    weights = tf.Variable(start(size, size), name="weights")
    bias = tf.Variable(tf.zeros([size]) + 0.1)
    z = tf.matmul(inputs, weights) + bias
    if activation is None:
        out = z
    else:
        out = activation(z)
    return out
""",
    "tower": """
def tower(inputs, reuse=False):
    with tf.variable_scope("tower", reuse=reuse):
        gain = tf.get_variable("gain", [3], initializer=tf.constant_initializer(0.8))
        inner = tf.layers.dense(inputs * gain, 3, tf.tanh, kernel_initializer=tf.constant_initializer(np.eye(3) + 0.2))
    return inner
""",
    "weight": """
def weight(shape):
    initial = start(*shape)
    return tf.Variable(initial)
""",
    "squash": """
def squash(values, by=2.0):
    return tf.nn.softplus(values) / by
""",
    "stack": """
def stack(inputs, depth):
    for level in range(depth):
        with tf.variable_scope("level%d" % level):
            w = tf.get_variable("w", initializer=start(3, 3))
            inputs = tf.tanh(tf.matmul(inputs, w)) * (level + 1)
    return inputs
""",
    "sized": """
def sized(inputs, name):
    width = inputs.get_shape()[1].value
    with tf.variable_scope(name):
        w = tf.get_variable("w", [width, 3], initializer=tf.constant_initializer(0.3))
    return tf.matmul(inputs, w) + inputs
""",
}


class Program:
    def __init__(self, seed):
        self.seed = seed
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.helpers = {}
        self.extra_feeds = []
        self.shape = self.pick(
            ["flat", "flat", "main", "builder", "class", "class in parts", "passed on", "class in a module"]
        )
        self.own = "self." if self.shape.startswith("class") else ""
        self.has_penalty = self.has_updates = False
        self.has_metric, self.has_noise = self.chance(0.2), self.chance(0.15)

    def chance(self, share):
        return self.random.random() < share

    def uses(self, helper):
        self.helpers[helper] = None
        return helper

    def layer(self, number, source, target):
        activation = self.pick(["tf.tanh", "tf.nn.relu", "tf.sigmoid", "tf.nn.softmax"])
        kernel = "kernel_initializer=tf.constant_initializer(start(3, 3))"
        kind = self.random.randrange(16)
        if kind == 0:
            w = self.pick([f"w{number}"] * 5 + ["w"])
            return f"{w} = tf.Variable(start(3, 3))\n{target} = {activation}(tf.matmul({source}, {w}))"
        if kind == 1:
            return f"{target} = tf.nn.xw_plus_b({source}, tf.Variable(start(3, 3)), tf.Variable(start(3)))"
        if kind == 2:
            penalty = self.pick(["", ", regularizer=lambda t: 0.1 * tf.nn.l2_loss(t)", ", trainable=False"])
            lines = (
                f'w{number} = tf.get_variable("w", initializer=start(3, 3){penalty})\n{target} = {source} @ w{number}'
            )
            return f'with tf.variable_scope("part{number}"):\n' + indent(lines, "    ")
        if kind == 3:
            penalty = self.pick(
                ["", ", kernel_regularizer=tf.nn.l2_loss", ", use_bias=False", f', name="part{number}"']
            )
            return f"{target} = tf.layers.dense({source}, 3, activation={activation}, {kernel}{penalty})"
        if kind == 4:
            return f"{target} = {self.uses('affine')}({source}, 3{self.pick(['', ', ' + activation])})"
        if kind == 5 and "tower" not in self.helpers:
            return (
                f"{target} = {self.uses('tower')}({source}) - tower(2 * {source}, {self.pick(['True', 'reuse=True'])})"
            )
        if kind == 6:
            call = f"{self.uses('weight')}([3, 3])"
            return self.pick(
                [f"{target} = tf.matmul({source}, {call})", f"v{number} = {call}\n{target} = {source} @ v{number}"]
            )
        if kind == 7:
            return f"{target} = {self.uses('squash')}({source}) * SCALE + MIX"
        if kind == 8:
            body = self.pick(
                [
                    f"{target} = tf.layers.dense({target}, 3, {activation}, {kernel})",
                    f"u = tf.Variable(start(3))\n{target} = {target} * u + i",
                ]
            )
            return f"{target} = {source}\nfor i in range(2):\n" + indent(body, "    ")
        if kind == 9 and "stack" not in self.helpers:
            return f"{target} = {self.uses('stack')}({source}, 2)"
        if kind == 10:
            return f"{target} = {source}\nif SCALE > {self.pick([0, 1])}:\n    {target} = tf.nn.dropout({target}, 1.0) * 1.5"
        if kind == 11 and not self.has_updates:
            self.has_updates = True
            self.extra_feeds.append(("training", "tf.placeholder(tf.bool, [])", "True", "False"))
            return f"{target} = tf.layers.batch_normalization({source}, momentum=0.5, training={self.own}training)"
        if kind == 14:
            table = self.pick([f"rows{number}", f"tf.concat([tf.zeros([1, 3]), rows{number}], 0)", f"2 * rows{number}"])
            lookup = self.pick(["tf.nn.embedding_lookup", "tf.gather"])
            return f"rows{number} = tf.Variable(start(4, 3))\n{target} = {source} + {lookup}({table}, tf.argmax({self.own}x, 1))"
        if kind == 12:
            return f"{target} = {self.uses('sized')}({source}, 'sized{number}')"
        return f"{target} = tf.cond(tf.reduce_sum({source}, reduction_indices=[0, 1]) > 0, lambda: {source} * 2, lambda: -{source})"

    def forward(self):
        source, lines = f"{self.own}x", []
        for number in range(self.random.randint(1, 3)):
            target = self.pick([f"h{number}", "h"])
            lines.append(self.layer(number, source, target))
            source = target
        return "\n".join(
            [
                *lines,
                f"{self.own}bias = tf.Variable(start(3), name='bias')",
                f"{self.own}logits = {source} + {self.own}bias",
            ]
        )

    def objective(self):
        logits, y = f"{self.own}logits", f"{self.own}y"
        loss = self.pick([
            f"tf.reduce_mean(tf.square({logits} - {y}))",
            f"tf.losses.mean_squared_error({y}, {logits})",
            f"tf.losses.softmax_cross_entropy({y}, {logits})",
            f"tf.losses.sigmoid_cross_entropy({y}, {logits}, weights=0.5)",
            f"tf.losses.sparse_softmax_cross_entropy(tf.argmax({y}, 1), {logits})",
            f"tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(labels={y}, logits={logits}))",
            f"-tf.reduce_sum({y} * tf.log(tf.nn.softmax({logits})), keep_dims=False) / 12",
        ])  # fmt: skip
        decay = "0.01 * tf.add_n([tf.nn.l2_loss(v) for v in tf.trainable_variables()])"
        penalty = self.pick(["", "", " + tf.losses.get_regularization_loss()", " + " + decay])
        self.has_penalty = bool(penalty)
        hits = f"tf.equal(tf.argmax({logits}, 1), tf.arg_max({y}, 1))"
        lines = [f"{self.own}loss = {loss}{penalty}", f"{self.own}accuracy = tf.reduce_mean(tf.to_float({hits}))"]
        self.takes_empty_batches = loss.startswith("tf.losses") and not self.has_updates
        if self.has_metric:
            lines[1] = self.pick([
                f"so_far, {self.own}accuracy = tf.metrics.accuracy(tf.argmax({y}, 1), tf.argmax({logits}, 1))",
                f"{self.own}accuracy = tf.metrics.mean({logits})[1]",
            ])  # fmt: skip
        if self.has_noise:
            lines.append(f"{self.own}noise = tf.random_normal([4]{self.pick(['', '', ', seed=5'])})")
        return "\n".join(lines)

    def training(self):
        own, lines, rate, step = self.own, [], "0.1", ""
        if self.chance(0.35):
            made = self.pick(["tf.Variable(0, trainable=False)", "tf.train.get_or_create_global_step()"])
            lines.append(f"global_step = {made}")
            step = ", global_step=global_step"
            if self.chance(0.7):
                lines.append(f"rate = {self.pick(SCHEDULES)}")
                rate = "rate"
        elif self.chance(0.15):
            self.extra_feeds.append(("rate", "tf.placeholder(tf.float32)", "0.1 / (1 + step)", None))
            rate = f"{own}rate"
        optimizer = "tf.train." + self.pick(OPTIMIZERS).format(rate=rate)
        update = self.pick([
            f"{own}train = {optimizer}.minimize({own}loss{step})",
            f"optimizer = {optimizer}\n{own}train = optimizer.minimize({own}loss * 2{step})",
            f"{own}train = {optimizer}.minimize({own}loss{step}, var_list=[{own}bias])",
            f"chosen = [v for v in tf.trainable_variables() if 'part' not in v.name]\n{own}train = {optimizer}.minimize({own}loss{step}, var_list=chosen)",
            f"opt = {optimizer}\npairs = opt.compute_gradients({own}loss)\npairs = [(tf.clip_by_value(g, -0.1, 0.1), v) for g, v in pairs if g is not None]\n{own}train = opt.apply_gradients(pairs{step})",
            f"params = tf.trainable_variables()\nslopes, _ = tf.clip_by_global_norm(tf.gradients({own}loss, params), 0.5)\n{own}train = {optimizer}.apply_gradients(zip(slopes, params){step})",
            f"{own}train = tf.assign_sub({own}bias, 0.2 * tf.gradients({own}loss, {own}bias)[0])",
        ])  # fmt: skip
        self.update = update
        if self.has_updates and self.chance(0.8):
            update = "with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):\n" + indent(
                update, "    "
            )
        return "\n".join([*lines, update])

    def feed(self, of, x, y=None, *, training=False):
        pairs = [f"{of}x: {x}", *([f"{of}y: {y}"] if y else [])]
        pairs += [
            f"{of}{name}: {fit if training else test}" for name, _, fit, test in self.extra_feeds if training or test
        ]
        self.random.shuffle(pairs)
        return "{" + ", ".join(pairs) + "}"

    def running(self, of):
        batch = self.feed(of, "XS[step:step + 4 + step]", "YS[step:step + 4 + step]", training=True)
        step = self.pick([
            f"sess.run({of}train, {batch})",
            f"_, value = sess.run([{of}train, {of}loss], feed_dict={batch})\nshow('loss', value)",
            f"feed = {batch}\nvalue, _ = sess.run(({of}loss, {of}train), feed)\nshow('loss', value)",
            f"show('loss', sess.run([{of}loss, {of}train], {batch})[0])",
            f"results = sess.run({{'loss': {of}loss, 'op': {of}train}}, {batch})\nshow('loss', results['loss'])",
            f"wanted = [{of}train, {of}loss]\nshow('loss', sess.run(wanted, {batch})[1])",
        ])  # fmt: skip
        if self.has_penalty:
            # TF1 may compute a penalty before or after the update that is fetched with it.
            step = f"{of}train.run({batch}, sess)" if "assign" not in self.update else f"sess.run({of}train, {batch})"
        everything = self.feed(of, "XS", "YS")
        if self.chance(0.4):
            step += f"\nif step % 2 == 0:\n    show('accuracy', sess.run({of}accuracy, {everything}))"
        trap = self.pick(
            [""] * 12 + ["MIX[0] = 5.0\n", "np.random.RandomState(0).shuffle(MIX)\n", "globals()['SCALE'] = 3.0\n"]
        )
        trap = trap if self.shape != "flat" or self.chance(0.9) else "SCALE = 3.0\n"
        again = "sess.run(tf.global_variables_initializer())\n" * self.chance(0.04)
        ending = self.random.sample([
            f"show('bias', sess.run({of}bias))",
            f"show('bias', {of}bias.eval(session=sess))",
            f"show('both', sess.run([{of}loss, {of}accuracy], {everything}))",
            f"show('logits', {of}logits.eval({self.feed(of, 'XS[:2].tolist()')}, sess))",
            f"show('best', sess.run(tf.argmax({of}logits, 1), feed_dict={self.feed(of, 'XS')}))",
            f"sess.run({of}bias.assign([1, 2, 3]))\nshow('reset', sess.run({of}loss, {everything}))",
        ], 3)  # fmt: skip
        loop = "for step in range(5):\n" + indent(step, "    ")
        if self.takes_empty_batches and self.chance(0.5):
            ending.append(f"show('empty', sess.run({of}loss, {self.feed(of, 'XS[:0]', 'YS[:0]')}))")
        if self.has_noise:
            draws = [f"sess.run([{of}noise, {of}{name}], {everything})[0]" for name in ("loss", "logits")]
            ending.append(f"print('same noise', np.array_equal({', '.join(draws)}))")
        start = (
            "sess.run(tf.global_variables_initializer())"
            + "\nsess.run(tf.local_variables_initializer())" * self.has_metric
        )
        return "\n".join([start, trap + loop, again + "\n".join(ending)])

    def in_session(self, body):
        if self.chance(0.5):
            return "with tf.Session() as sess:\n" + indent(body, "    ")
        return f"sess = tf.{self.pick(['Session', 'InteractiveSession'])}()\n{body}\nsess.close()"

    def files(self):
        parts = [self.forward(), self.objective(), self.training()]
        made = [
            ("x", "tf.placeholder(tf.float32, [None, 3])"),
            ("y", "tf.placeholder('float', shape=(None, 3), name='y')"),
        ]
        made += [feed[:2] for feed in self.extra_feeds]
        parts.insert(0, "\n".join(f"{self.own}{name} = {call}" for name, call in made))
        parts[0] = "tf.set_random_seed(1)\n" * self.has_noise + parts[0]
        build = "\n".join(parts)
        names = ", ".join(
            [*(name for name, _ in made), "bias", "logits", "loss", "accuracy", "train", *["noise"] * self.has_noise]
        )
        run = self.in_session(self.running("model." if self.own else ""))

        common = "\n".join([HEADER.format(seed=self.seed), *(HELPERS[name] + "\n" for name in self.helpers)])

        def function(header, body):
            return f"def {header}:\n{indent(body, '    ')}\n\n"

        if self.shape == "flat":
            main = f"{build}\n\n{run}"
        elif self.shape == "main":
            main = function("main()", f"{build}\n{run}") + "\nif __name__ == '__main__':\n    main()"
        elif self.shape == "builder":
            main = function("build()", f"{build}\nreturn {names}") + f"\n{names} = build()\n{run}"
        elif self.shape == "passed on":
            fit = function(f"fit(sess, {names})", self.running(""))
            main = fit + "\n" + function("main()", build + "\n" + self.in_session(f"fit(sess, {names})")) + "\nmain()"
        else:
            methods = function("__init__(self)", build)
            if self.shape == "class in parts":
                methods = function("__init__(self)", f"{parts[0]}\nself._network()\nself._training()")
                methods += function("_network(self)", parts[1]) + function("_training(self)", "\n".join(parts[2:]))
            model, main = f"class Model(object):\n{indent(methods, '    ')}\n", f"model = Model()\n{run}"
            if self.shape == "class in a module":
                imports = "import numpy as np\nimport tensorflow as tf\nfrom model import MIX, XS, YS, Model, show\n"
                return {"model.py": f"{common}\n{model}", "main.py": f"{imports}\n{main}\n"}
            main = model + main
        return {"main.py": f"{common}\n{main}\n"}


def generate(seed):
    return Program(seed).files()
