"""Converted programs print what TensorFlow 1.15 printed for the originals, recorded in programs/NAME.txt."""

import re
import shutil
from pathlib import Path

import pytest

from tests.projects import assert_same_output

PROGRAMS = Path(__file__).parent / "programs"
NAMES = sorted(path.stem for path in PROGRAMS.glob("*.py"))
GRAPH_MODE = re.compile(r"Session\(|tf\.placeholder|disable_v2_behavior|TF_USE_LEGACY_KERAS|# Keras 2")


def original(project, name):
    program = project((PROGRAMS / f"{name}.py").read_text())
    (program.root / "run").mkdir()
    return program


def converted(project, name):
    program = original(project, name)
    program.fix(native=True)
    assert not GRAPH_MODE.search(program.read())
    return program


@pytest.mark.parametrize("name", NAMES)
def test_converted_program_prints_the_recording(project, name):
    assert_same_output(converted(project, name).run(), (PROGRAMS / f"{name}.txt").read_text())


@pytest.mark.tf1
@pytest.mark.parametrize("name", NAMES)
def test_recording_is_what_tensorflow_1_prints(project, name):
    assert_same_output(original(project, name).run(tf1=True), (PROGRAMS / f"{name}.txt").read_text())


def test_resuming_from_its_own_checkpoint_continues_the_run(project):
    program = converted(project, "resume_training")
    program.run()
    assert_same_output(program.run(), (PROGRAMS / "resume_training_again.txt").read_text())
    # As in TF1, max_to_keep counts the checkpoints of one process.
    assert sorted(path.stem for path in program.root.glob("run/*.index")) == [f"model-{n}" for n in (2, 3, 5, 6)]


@pytest.mark.tf1
def test_resuming_from_a_tf1_checkpoint_continues_the_run(project):
    old, new = original(project, "resume_training"), converted(project, "resume_training")
    old.run(tf1=True)
    shutil.copytree(old.root / "run", new.root / "run", dirs_exist_ok=True)
    assert_same_output(new.run(), old.run(tf1=True))


def test_summaries_keep_their_tags_steps_and_writers(project):
    program = converted(project, "summaries")
    program.run()
    program.write(
        "events.py",
        """
        import glob
        import tensorflow as tf

        for path in sorted(glob.glob("logs/*/events*")):
            for event in tf.compat.v1.train.summary_iterator(path):
                for value in event.summary.value:
                    print(path.split("/")[1], event.step, value.tag, "%.2f" % tf.make_ndarray(value.tensor))
        """,
    )
    assert sorted(program.run("events.py").splitlines()) == [
        "test 0 fit/input 2.00",
        "test 0 fit/loss 4.00",
        "test 10 fit/input 1.50",
        "test 10 fit/loss 2.25",
        "train 0 fit/input 2.00",
        "train 0 fit/loss 4.00",
        "train 1 fit/input 1.00",
        "train 1 fit/loss 1.00",
    ]


def test_a_changing_batch_size_is_traced_once(project):
    program = converted(project, "updates_in_one_run")
    program.write("main.py", program.read() + "print(fit_critic_step.experimental_get_tracing_count())\n")
    # A function that makes variables, here Adam's, is traced a second time straight away.
    assert int(program.run().split()[-1]) <= 2


def test_only_adam_on_many_weights_is_fused(project):
    assert converted(project, "wide_adam").read().count("FusedAdam(") == 2
    assert "FusedAdam" not in converted(project, "shared_helpers").read()


def test_a_new_epoch_is_not_traced_again(project):
    program = converted(project, "epochs")
    program.write("main.py", program.read() + "print(compute_loss.experimental_get_tracing_count())\n")
    assert program.run().split()[-1] == "1"


def test_a_named_list_of_initializers_restarts_each_iterator(project):
    program = project("""
        import tensorflow as tf

        low, high = tf.data.Dataset.range(5), tf.data.Dataset.range(10, 15)
        lows = low.make_initializable_iterator()
        highs = high.make_initializable_iterator()
        total = lows.get_next() + highs.get_next()
        restart = [lows.initializer, highs.initializer]
        sess = tf.Session()
        for epoch in range(2):
            sess.run(restart)
            print(sess.run(total), sess.run(total))
        """)
    program.fix(native=True)
    assert "Session" not in program.read()
    assert program.run() == "10 12\n10 12\n"


def test_comments_are_kept_even_inside_a_run(project):
    program = project("""
        import tensorflow as tf

        # the input
        x = tf.placeholder(tf.float32)  # any shape
        y = x + 1  # one more
        with tf.Session() as sess:  # opened
            print(sess.run(
                y,  # fetched
                {x: 1},  # fed
            ))
        """)
    program.fix(native=True)
    comments = sorted(re.findall("#.*", program.read()))
    assert comments == ["# any shape", "# fed", "# fetched", "# one more", "# opened", "# the input"]
    assert program.run() == "2.0\n"


def test_comparing_a_tensor_with_a_number_stays_false_and_says_so(project):
    program = project("""
        import tensorflow as tf

        ids = tf.placeholder(tf.int32, [2])
        kept = tf.cast(ids, tf.float32) + 1 - tf.cast(ids == 0, tf.float32)
        print(tf.Session().run(kept, {ids: [0, 4]}))
        """)
    program.fix(native=True)
    assert "# In TF1, `ids == 0` was always False." in program.read()
    assert program.run() == "[1. 5.]\n"
