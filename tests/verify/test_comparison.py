"""What a comparison shares between the runs, where it stops, and when it refuses to say "same"."""

import os
import subprocess
from textwrap import dedent

import pytest

from tests.verify.samples import line_of, on_compat, replaced, sample, why
from tf2migrate.verify.noise import UNSTABLE

pytestmark = pytest.mark.usefixtures("warm")

TRAINING = """\
import os, random
import numpy as np
import tensorflow as tf
x = tf.placeholder(tf.float32, [3])
w = tf.Variable(tf.random_normal([3]), name="w")
loss = tf.reduce_sum(tf.square(w - x))
with tf.control_dependencies([loss]):
    train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
sess = tf.Session()
sess.run(tf.global_variables_initializer())
while True:
    sess.run([train, loss], {x: np.ones(3)})
"""
IN_A_THREAD = "import threading\nthreading.Timer(0.1, sess.run, [train, {x: [1] * 3}]).start()\nif sess.run(w) is None:"


def test_every_source_of_chance_is_shared(compare, reference):
    program = dedent("""\
        import random
        import numpy as np
        import tensorflow as tf
        np.random.seed(seed=None)
        mine = [random.random(), random.Random().random(), np.random.rand(), np.random.RandomState().rand()]
        mine += [np.random.default_rng().random(), list(set("the alphabet")).index("a")]
        assert list(np.argsort(np.arange(200) % 2)[:100]) == list(range(0, 200, 2))
        data = tf.data.Dataset.range(50).shuffle(20).repeat()
        data = data.map(lambda n: tf.cast(n, tf.float32) + tf.random_normal([]))
        draws = [
            tf.constant(mine),
            tf.random_uniform([4], 0, 1000, tf.int32),
            tf.random_shuffle(tf.range(9)),
            tf.multinomial(tf.zeros([1, 50]), 4),
            tf.random_gamma([3], 2.0),
            tf.map_fn(lambda n: n + tf.truncated_normal([]), tf.zeros([50])),
            tf.nn.uniform_candidate_sampler(tf.zeros([1, 1], tf.int64), 1, 4, True, 100)[0],
            tf.train.shuffle_batch([tf.train.range_input_producer(50).dequeue()], 4, 20, 10),
            data.batch(40).make_one_shot_iterator().get_next(),
        ]
        with tf.train.MonitoredSession() as sess:
            first, second, _ = (sess.run(draws) for _ in range(3))
        assert all((one != other).any() for one, other in zip(first[1:], second[1:]))
    """)
    result = compare(program, on_compat(program), *reference)
    assert result["verdict"] == "same", why(result)
    assert (result["compared"]["values"], result["compared"]["reruns"]) == (27, 0)


@pytest.mark.tf1
def test_k_means_starts_from_the_same_centres(compare):
    program = dedent("""\
        import numpy as np
        import tensorflow as tf
        from sklearn.cluster import KMeans
        centres = KMeans(6, n_init=2).fit(np.random.rand(60, 8)).cluster_centers_
        tf.Session().run(tf.constant(centres) + np.random.rand())
    """)
    result = compare(program, on_compat(program), "--tf1-python", os.environ["TF2MIGRATE_TF1_PYTHON"], "--strict")
    assert result["verdict"] == "same", why(result)


def test_shuffled_data_is_compared_in_order_and_must_stay_shuffled(compare, reference):
    start = "import tensorflow as tf\ndata = tf.data.Dataset.range(9).shuffle(9).batch(9)\n"
    graph = dedent("""\
        iterator = data.make_initializable_iterator()
        batch, sess = iterator.get_next(), tf.Session()
        for epoch in range(3):
            sess.run(iterator.initializer)
            print(sess.run(batch))
    """)
    eager = "for epoch in range(3):\n    for batch in data:\n        print(batch)\n"
    result = compare(start + graph, start + eager, *reference)
    assert (result["verdict"], result["compared"]["values"]) == ("same", 3), why(result)
    unshuffled = compare(start + graph, start.replace(".shuffle(9)", "") + eager, *reference)
    assert [difference["kind"] for difference in unshuffled["differences"]] == ["order"]


@pytest.mark.tf1
def test_an_estimator_is_compared_through_its_shuffled_input(project, verify):
    result = verify(project(sample("estimator")), "--tf1-python", os.environ["TF2MIGRATE_TF1_PYTHON"], "main.py")
    assert (result["verdict"], result["compared"]["steps"]) == ("same", 4), why(result)


def test_an_endless_program_is_stopped_and_a_long_run_is_kept_thinly(compare):
    program = replaced(TRAINING, "np.ones(3)", "np.random.rand(3)")
    result = compare(program, on_compat(program), "--compare", "--steps", 700)
    assert (result["verdict"], result["compared"]["steps"], result["compared"]["finished"]) == ("same", 700, False)
    assert len(result["loss"]["steps"]) == 700


def test_one_wrong_row_of_a_large_variable_is_seen(compare):
    program = replaced(TRAINING, "tf.random_normal([3])", "tf.random_normal([100000, 3])")
    program = replaced(program, "(w - x)", "(tf.gather(w, 54321) - x)").replace("[train, loss]", "train")
    result = compare(program, on_compat(replaced(program, "0.1", "0.11")), "--compare", "--steps", 2)
    assert (result["differences"][0]["name"], result["differences"][0]["step"]) == ("w", 1)


def test_the_tolerance_can_be_set(compare):
    migrated = on_compat(replaced(TRAINING, "0.1", "0.1002"))
    assert compare(TRAINING, migrated, "--compare", "--steps", 2)["verdict"] == "differs"
    assert compare(TRAINING, migrated, "--compare", "--steps", 2, "--rtol", 0.01)["verdict"] == "same"


def test_a_difference_within_the_originals_own_is_not_real(compare):
    program = replaced(TRAINING, "np.ones(3)", "1 + 1e-3 * np.frombuffer(os.urandom(3000), 'u1').reshape(3, -1) / 255")
    program = program.replace("tf.float32, [3]", "tf.float32, [3, 1000]").replace(
        "tf.random_normal([3])", "tf.zeros([3, 1000])"
    )
    result = compare(program.replace("[train, loss]", "train"), on_compat(program), "--compare", "--steps", 3)
    assert (result["verdict"], result["excused"][0]["reason"]) == ("same", UNSTABLE), why(result)


def test_a_small_difference_that_does_not_happen_again_is_not_real(compare):
    # Stands for a ReLU on its edge: rounding flips it on one side, and from one start only.
    program = replaced(TRAINING, "tf.random_normal([3])", "[2.0, 3.0, 4.0]")
    flipped = replaced(program, "(w - x)", "(w - x - 0.01 * tf.cast(tf.equal(w, 2.0), tf.float32))")
    result = compare(program, on_compat(flipped), "--compare", "--steps", 2)
    assert result["verdict"] == "same", why(result)
    assert [excuse["reason"] for excuse in result["excused"]] == ["not seen again from nudged weights"]


def test_an_original_that_never_agrees_with_itself_is_not_compared(compare):
    program = replaced(TRAINING, "np.ones(3)", "np.frombuffer(os.urandom(300), 'u1')").replace("[3]", "[300]")
    result = compare(program.replace("[train, loss]", "train"), on_compat(program), "--compare", "--steps", 2)
    assert result["verdict"] == "not compared", why(result)
    assert "two runs of the original" in result["reason"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (("while True:", "for _ in ():"), "no step"),
        (("[train, loss]", "loss"), "no weight update was reached"),
        (("np.ones(3)", "np.full(3, np.nan)"), "NaN"),
        (("while True:", "1 / 0\nwhile True:"), "the original does not run"),
        (
            (
                "while True:",
                IN_A_THREAD,
            ),
            "main thread",
        ),
        (("while True:", "os._exit(0)\nwhile True:"), "before it could be recorded"),
    ],
)
def test_without_evidence_the_verdict_is_never_same(compare, change, reason):
    program = replaced(TRAINING, *change)
    result = compare(program, on_compat(program), "--compare", "--steps", 1)
    assert result["verdict"] == "not compared", why(result)
    assert reason in result["reason"]


def test_a_migrated_program_that_crashes_has_failed(compare):
    result = compare(TRAINING, TRAINING, "--compare")
    assert (result["verdict"], result["failure"]["locations"][0]["line"]) == ("failed", 4)


def test_a_value_that_is_no_longer_computed_is_a_difference(compare):
    result = compare(TRAINING, on_compat(TRAINING.replace("[train, loss]", "train")), "--compare", "--steps", 1)
    assert result["differences"][0]["detail"] == "it is no longer computed"


def test_a_variable_that_neither_side_uses_is_no_difference(compare):
    start = "import tensorflow as tf\nunused = tf.Variable([1.0])\ntotal = tf.reduce_sum([1.0, 2.0])\n"
    result = compare(start + "print(tf.Session().run(total))", start + "print(total.numpy())", "--compare")
    assert result["verdict"] == "same", why(result)


def test_weights_loaded_differently_are_seen(compare):
    program = replaced(TRAINING, "while True:", "w.load([1, 2, 3], sess)\nwhile True:")
    result = compare(program, on_compat(replaced(program, "1, 2, 3", "3, 2, 1")), "--compare", "--steps", 1)
    assert (result["differences"][0]["kind"], result["differences"][0]["name"]) == ("start", "w")


def test_a_hand_written_update_is_a_step_in_eager_and_traced_code(compare):
    program = dedent("""\
        import tensorflow as tf
        weights = []
        def step():
            if not weights:
                weights.extend(tf.Variable(tf.random.normal([3])) for _ in range(2))
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(weights[0] * weights[1] * tf.random.uniform([3]))
            for weight, slope in zip(weights, tape.gradient(loss, weights)):
                weight.assign(weight - 0.1 * slope)
            return loss
        while True:
            print(f"{step():.3f}")
    """)
    traced = replaced(program, "def step", "@tf.function\ndef step")
    result = compare(program, traced, "--compare", "--steps", 3)
    assert (result["verdict"], result["compared"]["steps"], result["compared"]["values"]) == ("same", 3, 3), why(result)
    wrong = compare(program, replaced(traced, "0.1", "0.2"), "--compare", "--steps", 3)
    assert wrong["differences"][0]["updated_at"]["line"] == line_of(traced, "weight.assign")


def test_a_bug_fixs_difference_is_told_apart(project, verify, reference):
    result = verify(project(sample("decayed_counter")), *reference, "--steps", 3, "main.py")
    assert (result["verdict"], result["intended_by"]) == ("differs", ["TFM102"])
    at = result["differences"][0]["location"]
    assert (at["line"], at["rules"]) == (line_of(sample("decayed_counter"), "global_step ="), ["TFM102"])


def test_a_git_revision_is_the_original_and_a_bug_fix_hides_no_other_fault(project, verify):
    p = project({"main.py": "open('untracked.csv')\n" + sample("decayed_counter")})
    for words in (
        ["init", "-q"],
        ["add", "main.py"],
        ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "TF1"],
    ):
        subprocess.run(["git", *words], cwd=p.root, check=True)
    p.write("untracked.csv", "")
    p.fix()
    options = "--compare", "--original", "HEAD", "--steps", 2, "main.py"
    result = verify(p, *options)
    assert (result["intended_by"], result["differences"][0]["location"]["rules"]) == (["TFM102"], ["TFM102"])
    p.write("main.py", replaced(p.read(), "0.1", "0.2"))
    result = verify(p, *options)
    assert (result["verdict"], result["intended_by"]) == ("differs", [])


def test_the_report_shows_both_loss_curves(project, command):
    original = project(TRAINING)
    p = project(on_compat(replaced(TRAINING, "0.1", "0.2")))
    status, output, _ = command(p, "verify", "--compare", "--original", original.root, "--steps", 3, "main.py")
    assert status == 1
    assert "First at step 1, in variable w" in output
    assert "updated at main.py:8" in output
    header, *rows = output.split("\n\n")[1].splitlines()
    assert header.split() == ["step", "original", "loss", "migrated", "loss"]
    assert [row.split()[0] for row in rows] == ["1", "2", "3"]


def test_worker_processes_are_heard_in_turn_and_an_import_draws_nothing(compare, tmp_path):
    program = dedent("""\
        import multiprocessing, os, random, time
        import tensorflow as tf
        def work(queue, number):
            while True:
                time.sleep(os.urandom(1)[0] / 2e4)
                queue.put([number, random.random()])
        queue = multiprocessing.Queue(4)
        for number in range(3):
            multiprocessing.Process(target=work, args=(queue, number), daemon=True).start()
        batches = [queue.get() for _ in range(12)]
        assert [number for number, _ in batches] == [0, 1, 2] * 4
        print(tf.Session().run(tf.constant(batches) + random.random()))
        for worker in multiprocessing.active_children():
            worker.terminate()
    """)
    (tmp_path / "drawing_library.py").write_text("import random\nrandom.random()\n")
    start = f"import sys; sys.path.append({str(tmp_path)!r}); import drawing_library\n"
    result = compare(program, start + on_compat(program), "--compare", "--strict")
    assert (result["verdict"], result["training"]) == ("same", "none"), why(result)


def test_a_statistic_that_a_run_moves_is_read_first(compare, reference):
    program = dedent("""\
        import time
        import numpy as np
        import tensorflow as tf
        mean = tf.Variable([0.0], trainable=False)
        late = tf.py_func(lambda: time.sleep(0.2) or np.float32(1), [], tf.float32)
        move = tf.assign_add(mean, [1.0])
        with tf.Session() as sess:
            sess.run(mean.initializer)
            assert sess.run([move.op, mean * late])[1] == 0
    """)
    result = compare(program, on_compat(program), *reference, "--strict")
    assert result["verdict"] == "same", why(result)


@pytest.mark.tf1
def test_standalone_keras_batch_norm_is_judged_by_its_statistics(project, verify):
    program = project("""
        import keras
        import numpy as np
        from keras.layers.normalization import BatchNormalization
        model = keras.Sequential([BatchNormalization(input_shape=(2,)), keras.layers.Dense(1)])
        model.compile("sgd", "mse")
        model.fit(np.random.rand(8, 2), np.ones(8), batch_size=4, verbose=0)
    """)
    assert verify(program, "--tf1-python", os.environ["TF2MIGRATE_TF1_PYTHON"], "main.py")["verdict"] == "same"


@pytest.mark.tf1
def test_files_that_are_fixed_already_are_not_taken_for_the_original(project, verify):
    program = project("""
        import tensorflow as tf
        numbers = tf.data.Dataset.from_generator(lambda: [1], tf.int32)
        print(tf.Session().run(numbers.make_one_shot_iterator().get_next()))
    """)
    program.fix()
    result = verify(program, "--tf1-python", os.environ["TF2MIGRATE_TF1_PYTHON"], "main.py")
    assert result["verdict"] == "not compared"
    assert "--original" in result["reason"]


def test_numba_still_compiles_a_function_with_a_set(compare):
    program = "import numba\n@numba.njit\ndef count(items):\n    return len(set(items))\n"
    program += replaced(TRAINING, "np.ones(3)", "np.ones(count(np.arange(6) % 3))")
    result = compare(program, on_compat(program), "--compare", "--steps", 2)
    assert result["verdict"] == "same", why(result)


def test_parallel_inputs_come_in_one_order(compare, reference):
    program = dedent("""\
        import tensorflow as tf
        def noisy(n):
            return tf.cast(n, tf.float32) + tf.reduce_sum(tf.random_normal([300, 300])[0])
        numbers = tf.data.Dataset.range(500)
        mapped = numbers.map(noisy, 8).batch(100)
        fused = numbers.apply(tf.data.experimental.map_and_batch(noisy, 100, num_parallel_batches=4))
        queued = tf.train.batch([noisy(tf.train.range_input_producer(500).dequeue())], 100, num_threads=8)
        batches = [data.make_one_shot_iterator().get_next() for data in (mapped, fused)]
        with tf.train.MonitoredSession() as sess:
            sess.run([queued, *batches])
    """)
    result = compare(program, on_compat(program), *reference)
    assert (result["verdict"], result["compared"]["values"], result["compared"]["reruns"]) == ("same", 3, 0), why(
        result
    )


def test_two_optimizers_in_one_run_read_each_others_old_weights(compare, reference):
    program = dedent("""\
        import time
        import tensorflow as tf
        a, b = tf.Variable(1.0, name="a"), tf.Variable(2.0, name="b")
        late = tf.py_func(lambda: time.sleep(0.2) or 1.0, [], tf.float64)
        loss = tf.cast(late, tf.float32) * a * b
        optimizer = tf.train.GradientDescentOptimizer(0.1)
        steps = [optimizer.minimize(loss, var_list=[b]), optimizer.minimize(a * a, var_list=[a])]
        with tf.Session(config=tf.ConfigProto(inter_op_parallelism_threads=4)) as sess:
            sess.run(tf.global_variables_initializer())
            assert sess.run([steps, loss])[1] == 2.0
    """)
    result = compare(program, on_compat(program), *reference)
    assert (result["verdict"], result["excused"]) == ("same", []), why(result)
