"""tfe and contrib.summary in a program that runs eagerly. Needs Keras 2."""

import glob

from recording import numbers, old, record, record_outcome, tf

tfe = old("tensorflow.contrib.eager", "eager")
summary = old("tensorflow.contrib.summary", "summary")
tfe.enable_eager_execution()
w, b = tfe.Variable(2.0, name="w"), tfe.Variable(1.0, name="b")


def loss(x):
    return tf.square(w * x + b)


record("mode", [tfe.in_eager_mode(), tfe.num_gpus(), isinstance(w, tfe.Variable)])
record("implicit", [(gradient, variable.name) for gradient, variable in tfe.implicit_gradients(loss)(3.0)])
record("implicit value", tfe.implicit_value_and_gradients(loss)(3.0)[0])
record(
    "explicit",
    [tfe.gradients_function(lambda x, y: x * y * y, ["y"])(2.0, 3.0), tfe.value_and_gradients_function(loss)(3.0)],
)
record("defun", [tfe.defun(loss)(1.0), tfe.defun(autograph=False)(loss)(2.0), tfe.py_func(loss, [1.0], tf.float32)])
elements = tfe.Iterator(tf.data.Dataset.range(4))
record("iterator", [elements.next(), elements.get_next(), list(elements)])
record_outcome("next at the end", elements.next)
record_outcome("get_next at the end", elements.get_next)
store = tfe.EagerVariableStore()
for _ in range(2):
    with store.as_default(), tf.variable_scope("stored", reuse=tf.AUTO_REUSE):
        tf.get_variable("v", [])
record("store", [v.name for v in store.variables()])


class NeuralNet(tfe.Network):
    def __init__(self):
        super().__init__()
        start = tf.constant_initializer(0.3)
        self.hidden = self.track_layer(tf.layers.Dense(3, tf.tanh, kernel_initializer=start))
        self.top = self.track_layer(tf.layers.Dense(1, kernel_initializer=start))

    def call(self, x):
        return self.top(self.hidden(x))


net, optimizer, x = NeuralNet(), tf.train.AdamOptimizer(0.1), tf.constant(numbers(4, 2))
for _ in range(3):
    optimizer.apply_gradients(tfe.implicit_gradients(lambda: tf.reduce_sum(tf.square(net(x) - 1)))())
record("network", [net(x), len(net.trainable_variables), len(tfe.get_optimizer_variables(optimizer))])
saver = tfe.Saver([w, *net.variables])
path = saver.save("./saved", 3)
w.assign(0)
saver.restore(path)
record("saver", [path, w, tf.train.list_variables(path)])

step = tf.train.get_or_create_global_step()
with summary.create_file_writer("logs").as_default():
    summary.scalar("not recorded", 1.0)
    record("recording by default", bool(summary.should_record_summaries()))
    with summary.record_summaries_every_n_global_steps(2):
        for _ in range(4):
            summary.scalar("every other", step.assign_add(1))
    with summary.always_record_summaries():
        summary.scalar("loss", 0.5, family="train", step=9)
        summary.histogram("weights", x)
        summary.image("picture", tf.ones([1, 2, 2, 1]))
        summary.audio("sound", tf.zeros([1, 8]), 8000.0, 1)
        summary.generic("anything", x)
        with summary.never_record_summaries():
            summary.scalar("never", 1.0)
    summary.flush()
events = [event for path in glob.glob("logs/*") for event in tf.train.summary_iterator(path)]
record("events", [[event.step, value.tag, value.simple_value] for event in events for value in event.summary.value])
