from pathlib import Path

COMPAT = "import tensorflow.compat.v1 as tf; tf.disable_v2_behavior()"


def sample(name):
    return (Path(__file__).with_name("programs") / f"{name}.py").read_text()


def on_compat(text):
    """The right migration of a graph program that uses no tf.layers, with every line in its place."""
    return replaced(text, "import tensorflow as tf", COMPAT)


def replaced(text, old, new):
    assert text.count(old) == 1, old
    return text.replace(old, new)


def line_of(text, words):
    return text[: text.index(words)].count("\n") + 1


def lines_named(difference):
    spots = [difference["location"], difference["updated_at"], *difference["changed_inputs"]]
    return [spot["line"] for spot in spots if spot]


def why(result):
    """For a failed assertion."""
    return str([result["reason"], result["failure"], result["differences"][:3], result["notes"]])
