"""Pipelines compute an element when TensorFlow 1.15 did. The pauses give a thread that reads ahead time to do so."""

from textwrap import dedent

import pytest

HEAD = "import time\nimport numpy as np\nimport tensorflow as tf\n\n"
PROGRAMS = {
    "one iterator outlives another": (
        """
        epoch = tf.data.Dataset.range(3).make_initializable_iterator()
        endless = tf.data.Dataset.from_tensor_slices(np.arange(4)).repeat().batch(2).make_one_shot_iterator()
        total = epoch.get_next() + endless.get_next()
        steps = 0
        with tf.Session() as sess:
            for _ in range(300):
                sess.run(epoch.initializer)
                try:
                    while True:
                        sess.run(total)
                        steps += 1
                except tf.errors.OutOfRangeError:
                    pass
        print(steps)
        """,
        "900",
    ),
    "a py_func in a helper": (
        """
        scale = [1]
        def scaled(n):
            return tf.py_func(lambda n: n * scale[0], [n], tf.int64)
        def load(training):
            datasets = tf.data.Dataset.zip((tf.data.Dataset.range(1, 9), tf.data.Dataset.range(9)))
            datasets = datasets.map(lambda n, label: scaled(n))
            if training:
                datasets = datasets.prefetch(1)
            return datasets
        iterator = tf.data.Iterator.from_structure(tf.int64)
        start, item = iterator.make_initializer(load(False)), iterator.get_next()
        with tf.Session() as sess:
            sess.run(start)
            for _ in range(3):
                print(sess.run(item))
                time.sleep(0.05)
                scale[0] *= 10
        """,
        "1 20 300",
    ),
    "a generator that shares NumPy's numbers": (
        """
        np.random.seed(0)
        def draws():
            while True:
                yield np.random.randint(100)
        item = tf.data.Dataset.from_generator(draws, tf.int64).batch(1).make_one_shot_iterator().get_next()
        with tf.Session() as sess:
            for _ in range(2):
                print(sess.run(item)[0])
                time.sleep(0.05)
                print(np.random.randint(100))
        """,
        "44 47 64 67",
    ),
    "a map that reads a variable": (
        """
        scale = tf.Variable(1, dtype=tf.int64)
        iterator = tf.data.Dataset.range(1, 9).map(lambda n: n * scale).make_initializable_iterator()
        item, grow = iterator.get_next(), scale.assign(scale * 10)
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            sess.run(iterator.initializer)
            for _ in range(3):
                print(sess.run(item))
                time.sleep(0.05)
                sess.run(grow)
        """,
        "1 20 300",
    ),
    "an Estimator that stays open": (
        """
        question = [0.0]
        def questions():
            while True:
                yield question[0]
        def model(features, mode):
            return tf.estimator.EstimatorSpec(mode, predictions=features * 2)
        answers = tf.estimator.Estimator(model).predict(
            lambda: tf.data.Dataset.from_generator(questions, tf.float32, []).batch(1)
        )
        for question[0] in (1.0, 2.0, 3.0):
            print(next(answers))
            time.sleep(0.05)
        """,
        "2.0 4.0 6.0",
    ),
    "eager code": (
        """
        tf.enable_eager_execution()
        level = [0]
        for item in tf.data.Dataset.from_generator(lambda: (level[0] for _ in range(3)), tf.int32):
            print(item.numpy())
            time.sleep(0.05)
            level[0] += 1
        """,
        "0 1 2",
    ),
}
UNHARMED = {
    "one iterator": "tf.errors.OutOfRangeError\ntf.data.Dataset.range(3).make_one_shot_iterator().get_next()",
    "a map of ops": "tf.data.Dataset.range(3).map(lambda n: n + 1).make_one_shot_iterator().get_next()",
    "its own prefetch": "def load():\n    return tf.data.Dataset.from_generator(list, tf.int32)\nload().prefetch(1)",
}


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize("name", PROGRAMS)
def test_fixed_program_reads_on_demand(project, name, native):
    code, output = PROGRAMS[name]
    program = project(HEAD + dedent(code))
    program.fix(native=native)
    assert program.run().split() == output.split()


@pytest.mark.tf1
@pytest.mark.parametrize("name", PROGRAMS)
def test_that_is_what_tensorflow_1_prints(project, name):
    code, output = PROGRAMS[name]
    assert project(HEAD + dedent(code)).run(tf1=True).split() == output.split()


@pytest.mark.parametrize("name", UNHARMED)
def test_no_finding_where_read_ahead_changes_nothing(project, name):
    assert "TFM224" not in project(f"{HEAD}{UNHARMED[name]}\ntf.Session()\n").codes()


def test_tensorflow_2_code_keeps_its_read_ahead(project):
    assert (
        project(f"{HEAD}for item in tf.data.Dataset.from_generator(list, tf.int32):\n    item.numpy()\n").codes() == []
    )


def test_the_first_tier_converts_a_pipeline_that_is_read_on_demand(project):
    code, output = PROGRAMS["a generator that shares NumPy's numbers"]
    program = project(HEAD + dedent(code))
    assert {"TFM224", "TFM501"} <= {finding.code for finding in program.fix(native=True).fixed}
    assert program.run().split() == output.split()
