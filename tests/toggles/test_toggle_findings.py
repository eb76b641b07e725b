"""Toggles that are already right get no finding, and those that can't be fixed say why."""

import pytest

from tests.toggles.programs import program

GAN = """
    maker, critic = keras.Sequential([dense(3), keras.layers.BatchNormalization()]), keras.Sequential([dense(1)])
    gan = keras.Sequential([maker, critic])
    first, second = keras.optimizers.Adam(), keras.optimizers.Adam()

    @tf.function
    def critic_step(x):
        with tf.GradientTape() as tape:
            loss = critic(maker(x, training=True))
        first.apply_gradients(zip(tape.gradient(loss, critic.trainable_weights), critic.trainable_weights))

    @tf.function
    def maker_step(x):
        with tf.GradientTape() as tape:
            loss = gan(x, training=True)
        second.apply_gradients(zip(tape.gradient(loss, gan.trainable_weights), gan.trainable_weights))
    """
BUILT = "\n    optimizer.build(model.trainable_variables)"

CORRECT = {
    "frozen before the first call": """
    step = tf.function(train)
    base.trainable = False
    for _ in range(9):
        step(X, Y)
    """,
    "toggled after the last call": """
    step = tf.function(train)
    step(X, Y)
    model.trainable = False
    model.save("frozen.keras")
    """,
    "set to the same value every epoch": """
    import sys
    step = tf.function(train)
    for epoch in range(9):
        if len(sys.argv) > 1:
            head.trainable = False
        for layer in model.layers:
            if layer.name.startswith("base"):
                layer.trainable = False
        step(X, Y)
    """,
    "frozen in the first epoch": """
    step = tf.function(train)
    for epoch in range(9):
        if epoch == 0:
            base.trainable = False
        step(X, Y)
    """,
    "unfrozen when nothing was frozen": """
    step = tf.function(train)
    step(X, Y)
    base.trainable = True
    step(X, Y)
    """,
    "wrapped again": BUILT
    + """
    step = tf.function(train)
    base.trainable = False
    for epoch in range(9):
        if epoch == 5:
            base.trainable = True
            step = tf.function(step.python_function)
        step(X, Y)
    """,
    "a method wrapped again": """
    class Trainer:
        @tf.function
        def step(self):
            train(X, Y)

        def freeze(self):
            base.trainable = False
            self.step = tf.function(self.step.python_function)

    trainer = Trainer()
    trainer.step()
    trainer.freeze()
    trainer.step()
    """,
    "a new function and optimizer for each phase": """
    def run_phase(fine_tune):
        global optimizer
        base.trainable = fine_tune
        optimizer = keras.optimizers.Adam()

        @tf.function
        def step():
            train(X, Y)

        for _ in range(3):
            step()

    run_phase(False)
    run_phase(True)
    """,
    "a function for each state": BUILT
    + """
    steps = {False: tf.function(train), True: tf.function(train)}
    for flag in (False, True, False):
        base.trainable = flag
        steps[flag](X, Y)
    """,
    "a constant inside": """
    @tf.function
    def step():
        base.trainable = False
        train(X, Y)

    for _ in range(3):
        step()
    """,
    "a setting that never changes, inside": """
    settings = {"freeze": len(X) > 3, "epoch": 0}

    @tf.function
    def step():
        base.trainable = not settings["freeze"]
        train(X, Y)

    for epoch in range(3):
        settings["epoch"] = epoch
        step()
    """,
    "a Python argument inside": BUILT
    + """
    @tf.function
    def step(x, y, fine_tune):
        base.trainable = fine_tune
        train(x, y)

    for epoch in range(4):
        step(X, Y, fine_tune=epoch >= 2)
    """,
    "an argument that only keys the trace": BUILT
    + """
    traced = tf.function(lambda key, *args: train(*args))
    for epoch in range(4):
        base.trainable = epoch >= 2
        traced(hash(tuple(map(id, model.trainable_variables))), X, Y)
    """,
    "the weights are an argument": BUILT
    + """
    @tf.function
    def step(weights):
        with tf.GradientTape() as tape:
            loss = model(X)
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))

    for flag in (False, True):
        base.trainable = flag
        step(model.trainable_variables)
    """,
    "eager training and a traced prediction": BUILT
    + """
    predict = tf.function(lambda x: model(x, training=False))
    for flag in (False, True):
        base.trainable = flag
        train(X, Y)
        predict(X)
    """,
    "another model is toggled": """
    teacher = keras.Sequential([dense(1)])
    step = tf.function(train)
    step(X, Y)
    teacher.trainable = False
    step(X, Y)
    """,
    "an attribute that is not Keras's": """
    class Options:
        trainable = True

    options = Options()
    step = tf.function(train)
    step(X, Y)
    options.trainable = False
    step(X, Y)
    """,
    "tracing is off": """
    tf.config.run_functions_eagerly(True)
    step = tf.function(train)
    step(X, Y)
    base.trainable = False
    step(X, Y)
    """,
    "each GAN step always sees the same flags": GAN
    + """
    for batch in range(9):
        critic.trainable = True
        critic_step(X)
        for layer in critic.layers:
            layer.trainable = False
        if batch % 5 == 0:
            maker_step(X)
    """,
    "a context manager puts the flag back": GAN
    + """
    import contextlib

    @contextlib.contextmanager
    def frozen(part):
        before = part.trainable
        part.trainable = False
        try:
            yield
        finally:
            part.trainable = before

    for batch in range(9):
        critic_step(X)
        with frozen(critic):
            maker_step(X)
    """,
    "each branch of a variable applies its own gradients": BUILT
    + """
    everything = tf.Variable(False)

    @tf.function
    def step():
        with tf.GradientTape(persistent=True) as tape:
            loss = model(X)
        if everything:
            weights = model.trainable_weights
            optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
        else:
            optimizer.apply_gradients(zip(tape.gradient(loss, head.trainable_weights), head.trainable_weights))

    step()
    """,
    "a variable picks a gradient's scale": """
    warm = tf.Variable(False)

    @tf.function
    def step():
        weights = model.trainable_weights
        with tf.GradientTape() as tape:
            loss = model(X)
            if warm:
                loss += tf.add_n([tf.nn.l2_loss(weight) for weight in weights])
        gradients = tape.gradient(loss, weights)
        if warm:
            gradients = [gradient + 0.1 * weight for gradient, weight in zip(gradients, weights)]
        optimizer.apply_gradients(zip(gradients, weights))

    step()
    """,
    "compiled again": """
    for flag in (False, True):
        base.trainable = flag
        model.compile("adam", "mse")
        model.fit(X, Y)
    """,
    "a train_step with constant toggles": GAN
    + """
    class Both(keras.Model):
        def __init__(self):
            super().__init__()
            self.maker, self.critic = maker, critic

        def train_step(self, x):
            self.critic.trainable = True
            critic_step(x)
            self.critic.trainable = False
            maker_step(x)

    both = Both()
    both.compile()
    for _ in range(3):
        both.fit(X)
    """,
    "fit runs eagerly": """
    model.compile("adam", "mse", run_eagerly=True)
    model.fit(X, Y)
    base.trainable = False
    model.fit(X, Y)
    """,
    "a callback remakes the training function": """
    class Freeze(keras.callbacks.Callback):
        def on_epoch_end(self, epoch, logs=None):
            base.trainable = False
            self.model.make_train_function(force=True)

    model.compile("adam", "mse")
    model.fit(X, Y, epochs=3, callbacks=[Freeze()])
    """,
    "a critic that trains before the GAN is compiled": GAN
    + """
    critic.compile("adam", "mse")
    critic.fit(X, Y)
    for layer in critic.layers:
        layer.trainable = False
    gan.compile("adam", "mse")
    for _ in range(9):
        critic.train_on_batch(X, Y)
        gan.train_on_batch(X, Y)
    """,
}

UNFIXABLE = {
    "changes `state['calls']`": """
    state = {'calls': 0}

    @tf.function
    def step():
        state['calls'] += 1
        base.trainable = state['calls'] < 3
        train(X, Y)

    for _ in range(9):
        step()
    """,
    "another value each time": """
    @tf.function
    def step():
        base.trainable = np.random.rand() < 0.5
        train(X, Y)

    for _ in range(9):
        step()
    """,
    "changes `count`": """
    count = tf.Variable(0)

    @tf.function
    def step():
        count.assign_add(1)
        base.trainable = count < 3
        train(X, Y)

    step()
    """,
    "arrives as an argument": """
    @tf.function
    def step(flag):
        base.trainable = flag
        train(X, Y)

    step(tf.Variable(True))
    """,
}


@pytest.mark.parametrize("name", CORRECT)
def test_correct_toggles_get_no_finding(project, name):
    assert [code for code in project(program(CORRECT[name])).codes() if code.startswith("TFM1")] == []


@pytest.mark.parametrize("reason", UNFIXABLE)
def test_a_toggle_that_cannot_be_followed_says_why(project, reason):
    unfixable = project(program(BUILT + UNFIXABLE[reason]))
    [finding] = unfixable.check()
    assert reason in finding.why_no_fix
    assert unfixable.plan().changes == []


def test_the_finding_points_at_the_toggle_and_says_that_results_change(project):
    body = "step = tf.function(train)\nstep(X, Y)\nbase.trainable = False\nstep(X, Y)\n"
    [finding] = project(program(body)).check()
    assert (finding.code, finding.line.strip(), finding.changes_results) == ("TFM104", "base.trainable = False", True)


def test_recursive_helpers_in_nested_loops_do_not_hide_a_toggle(project):
    body = """
    def freeze(part, frozen):
        part.trainable = not frozen
        for layer in getattr(part, "layers", []):
            freeze(layer, frozen)

    step = tf.function(train)
    for epoch in range(50):
        if epoch == 20:
            for name in ["base", "head"]:
                freeze(model.get_layer(name), True)
        for batch in range(9):
            step(X, Y)
    """
    assert project(program(body)).codes() == ["TFM104"]


def test_a_function_that_nothing_calls_is_checked(project):
    body = """
    def fine_tune(net, batches, epochs=0):
        step = tf.function(lambda x: net.trainable_variables)
        for epoch in range(epochs):
            net.layers[0].trainable = epoch < 3
            for batch in batches:
                step(batch)
    """
    assert project(program(body)).codes() == ["TFM104"]
