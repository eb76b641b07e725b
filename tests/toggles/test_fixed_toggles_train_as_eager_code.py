"""Each program is wrong as written. Fixed, it prints what it prints with tracing off, and traces only a few times."""

import re
from pathlib import Path

import pytest

from tests.projects import assert_same_output
from tests.toggles.programs import program
from tf2migrate import support

TRACED = {
    "a helper toggles every layer, back and forth": """
        def set_trainable(layers, flag):
            for layer in layers:
                layer.trainable = flag

        step = tf.function(train, input_signature=[tf.TensorSpec([None, 3]), tf.TensorSpec([None, 1])])
        for epoch in range(12):
            set_trainable(model.layers[:-1], epoch % 2 == 1)
            step(X[: 2 + epoch % 3], Y[: 2 + epoch % 3])
        """,
    "from-imports, a while loop, setattr and a build that comes too late": """
        from tensorflow import function as graph

        @graph(reduce_retracing=True)
        def step():
            return train(X, Y)

        base.trainable = False
        optimizer.build(model.trainable_variables)
        count = 0
        while count < 12:
            step()
            if count == 5:
                setattr(model.get_layer("base"), "trainable", True)
            count += 1
        """,
    "a trainer toggles inside from its own state": """
        class Trainer:
            def __init__(self, warmup):
                self.epoch, self.warmup = 0, warmup
                self.step = tf.function(self._step)

            @property
            def is_warm(self):
                return self.epoch >= self.warmup

            def _step(self, x, y):
                frozen = not self.is_warm
                self._freeze(frozen)
                return train(x, y)

            def _freeze(self, frozen):
                for layer in model.layers[:1]:
                    layer.trainable = not frozen

        trainer = Trainer(4)
        for trainer.epoch in range(12):
            trainer.step(X, Y)
        """,
    "a condition inside toggles once": """
        epoch = 0

        @tf.function
        def step():
            if epoch == 3:
                base.trainable = False
            return train(X, Y)

        def main():
            global epoch
            for epoch in range(12):
                step()

        if __name__ == "__main__":
            main()
        """,
    "a set of names that changes in place": """
        frozen = set()

        @tf.function
        def step():
            for layer in model.layers:
                layer.trainable = layer.name not in frozen
            return train(X, Y)

        for names in ([], ["base"], []):
            frozen.clear()
            frozen.update(names)
            for _ in range(5):
                step()
                print(base.trainable)
        """,
    "a nested call with batch norm": """
        class Block(keras.layers.Layer):
            def __init__(self):
                super().__init__()
                self.norm = keras.layers.BatchNormalization(momentum=0.5)

            @tf.function
            def call(self, x, training=False):
                return self.norm(x, training=training)

        block = Block()
        model = keras.Sequential([keras.Input((3,)), block, dense(1)])
        for frozen in (False, True):
            block.trainable = not frozen
            step = tf.function(train)
            for _ in range(6):
                step(X, Y)
        """,
    "two objects share a traced method": """
        class Learner(tf.Module):
            def __init__(self, net):
                self.net, self.adam = net, keras.optimizers.Adam(0.05)

            @tf.function
            def step(self):
                traces.append(1)
                with tf.GradientTape() as tape:
                    loss = tf.reduce_mean(tf.square(self.net(X) - Y))
                weights = self.net.trainable_variables
                self.adam.apply_gradients(zip(tape.gradient(loss, weights), weights))

        learners = [Learner(model), Learner(model)]
        # eager: [learner.adam.build(model.weights) for learner in learners]
        for epoch in range(8):
            base.trainable = epoch > 3
            for learner in learners:
                learner.step()
        """,
    "an optimizer that makes its slots late": """
        optimizer = tf.compat.v1.train.AdamOptimizer(0.05)
        model = keras.Sequential([keras.Input((3,)), dense(2, trainable=False), dense(1)])

        @tf.function
        def step():
            traces.append(1)
            weights = [getattr(weight, "_value", weight) for weight in model.trainable_variables]
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(tf.square(model(X) - Y))
            optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))

        for _ in range(6):
            step()
        model.layers[0].trainable = True
        for _ in range(6):
            step()
        """,
    "the optimizer meets the weights in a helper": """
        def descend(how, gradients, weights):
            how.apply_gradients(zip(gradients, weights))

        traced = tf.function(autograph=False)

        @traced
        def step(net, how):
            traces.append(1)
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(tf.square(net(X) - Y))
            descend(how, tape.gradient(loss, net.trainable_variables), net.trainable_variables)

        for epoch in range(1, 12):
            base.trainable = epoch > len(X)
            step(model, optimizer)
        """,
    "the train_step that fit traces toggles from outside state": """
        class Staged(keras.Model):
            stage = 0

            def call(self, x):
                return model(x)

            def train_step(self, data):
                base.trainable = self.stage == 1
                return {"loss": train(*data)}

        staged = Staged()
        staged.compile()
        for stage in range(3):
            staged.stage = stage
            staged.fit(X, Y, batch_size=8, epochs=2, shuffle=False, verbose=0)
        """,
    "three modules": {
        "steps.py": """
            import tensorflow as tf
            import common

            @tf.function
            def step(x, y):
                return common.train(x, y)
            """,
        "phases.py": """
            def enter(model, phase):
                model.layers[0].trainable = phase == "fine-tune"
            """,
        "main.py": """
            import phases
            from common import X, Y, model, show, traces
            from steps import step

            for phase in ["head", "fine-tune"]:
                phases.enter(model, phase)
                for _ in range(6):
                    step(X, Y)
            """,
    },
}

PICKING = """
    everything = tf.Variable(False, trainable=False)
    count = tf.Variable(0, trainable=False)
    HEAD, ALL = head.trainable_weights, model.trainable_weights

    @tf.function
    def step():
        traces.append(1)
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(model(X) - Y))
        {}
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
        count.assign_add(1)

    for epoch in range(12):
        everything.assign(epoch % 4 > 1)
        step()
    """
PICKED = {
    "a conditional expression": "weights = ALL if everything else HEAD",
    "tf.cond": "weights = tf.cond(everything, lambda: ALL, lambda: HEAD)",
    "a counter, through a local": """late = tf.greater_equal(count, 4)
        weights = list(head.trainable_variables)
        if late and not everything:
            weights.extend(base.trainable_variables)""",
    "a toggle under the variable": """if everything:
            base.trainable = True
        else:
            base.trainable = False
        weights = model.trainable_variables""",
}

FITTED = {
    "unfrozen between fits": """
        base.trainable = False
        model.compile(optimizer, "mse")
        model.fit(X, Y, epochs=2, shuffle=False, verbose=0)
        for layer in model.layers:
            layer.trainable = True
        model.fit(X, Y, epochs=2, shuffle=False, verbose=0)
        """,
    "a callback freezes": """
        class Freeze(keras.callbacks.Callback):
            def on_epoch_begin(self, epoch, logs=None):
                if epoch == 2:
                    self.model.layers[0].trainable = False

        model.compile(optimizer, "mse")
        model.fit(X, Y, epochs=4, shuffle=False, verbose=0, callbacks=[Freeze()])
        """,
    "toggled between batches": """
        def loss(y, predicted):
            traces.append(1)
            return tf.square(y - predicted)

        model.compile(optimizer, loss)
        for batch in range(12):
            base.trainable = batch % 2 == 0
            model.train_on_batch(X, Y)
        """,
}
RECOMPILED = """
    base.trainable = False
    model.compile(optimizer=optimizer, loss="mse")
    model.fit(X, Y, shuffle=False, verbose=0)
    base.trainable = True
    model.compile(optimizer=optimizer, loss="mse")
    model.fit(X, Y, shuffle=False, verbose=0)
    """

CASES = {
    **{name: ("TFM104", body) for name, body in TRACED.items()},
    **{name: ("TFM141", PICKING.format(lines)) for name, lines in PICKED.items()},
    **{name: ("TFM143", body) for name, body in FITTED.items()},
    "compiled again with the same optimizer": ("TFM142", RECOMPILED),
}
ENDING = "\nshow(model)\nprint(len(traces))\n"
CREATES_OPTIMIZER = "optimizer = keras.optimizers.Adam(0.05)\n"


def eager_twin(files):
    """The program with tracing off, and with its optimizer built before anything is frozen."""
    prepared = CREATES_OPTIMIZER + "tf.config.run_functions_eagerly(True)\n"
    build = "optimizer.build(model.trainable_weights)\n"
    keeps_model = not re.search(r"(?ms)^model = .*^model = ", files["main.py"])
    return {
        name: text.replace(CREATES_OPTIMIZER, prepared + build * keeps_model).replace("# eager: ", "")
        for name, text in files.items()
    }


@pytest.mark.parametrize("name", CASES)
def test_fixed_program_equals_eager_execution(project, name):
    code, body = CASES[name]
    files = program(body)
    files["main.py"] += ENDING
    fixed = project(files)
    assert code in fixed.codes()
    fixed.fix()
    assert fixed.codes() == []

    *got, traces = fixed.run().splitlines()
    *want, _ = project(eager_twin(files)).run().splitlines()
    assert_same_output("\n".join(got), "\n".join(want))
    assert int(traces) <= 6


@pytest.mark.parametrize("name", ["a nested call with batch norm", "unfrozen between fits"])
def test_keras_2_gives_the_same(project, name):
    on_keras_3 = project(program(CASES[name][1] + "show(model)\n"))
    on_keras_3.fix()
    # The versions draw different initial weights from one seed.
    on_keras_3.write("main.py", on_keras_3.read().replace("GlorotUniform(units)", "Constant(0.3)"))
    want = on_keras_3.run()
    on_keras_3.write("main.py", 'import os\nos.environ["TF_USE_LEGACY_KERAS"] = "1"\n' + on_keras_3.read())
    assert_same_output(on_keras_3.run(), want)


def test_wrapped_functions_still_export_and_keep_their_options(project):
    exported = project(
        program("""
        from tf1_support import retrace

        class Served(tf.Module):
            def __init__(self):
                self.scale = tf.Variable(2.0)
                self.halve = retrace.on_toggle(tf.function(lambda x: x / self.scale, [tf.TensorSpec([])]))

            @retrace.on_toggle
            @tf.function(input_signature=[tf.TensorSpec([])], jit_compile=True)
            def double(self, x):
                return x * self.scale

        served = Served()
        print(served.double(1.0).numpy(), served.double.experimental_get_tracing_count())
        print("HloModule" in served.double.experimental_get_compiler_ir(tf.constant(1.0))())
        tf.saved_model.save(served, "saved", signatures=served.double)
        loaded = tf.saved_model.load("saved")
        print(loaded.double(3.0).numpy(), loaded.halve(3.0).numpy(), list(loaded.signatures))
        """)
    )
    exported.write("tf1_support/retrace.py", (Path(support.__file__).parent / "retrace.py").read_bytes())
    assert exported.run() == "2.0 1\nTrue\n6.0 1.5 ['serving_default']\n"
