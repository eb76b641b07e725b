"""Each silent change gives a wrong number without its rule's fix, and the right one with it."""

import pytest

from tests.projects import assert_same_output
from tf2migrate.run.registry import all_rules

from .test_old_programs import PRELUDE

DECAY = """
from tensorflow import keras
model = keras.Sequential([keras.layers.Dense(1, input_dim=2, kernel_initializer="ones")])
model.compile(keras.optimizers.SGD(0.1, decay=0.5, momentum=0.9), "mse")
model.fit(X, Y, epochs=3, verbose=0)
show(model.get_weights()[0])
"""
IGNORED_RATE = """
import tf_keras as keras
model = keras.Sequential([keras.layers.Dense(1, input_dim=2, kernel_initializer="ones")])
model.compile(keras.optimizers.SGD(lr=0.1), "mse")
model.train_on_batch(X, Y)
show(model.get_weights()[0])
"""
SMALL_GRADIENTS = """
from keras.layers.core import Dense
from keras.models import Sequential
model = Sequential([Dense(1, input_dim=2, kernel_initializer="ones")])
model.compile("rmsprop", "mse", loss_weights=[3e-4])
model.fit(X, Y, epochs=3, verbose=0)
show(100 * (1 - model.get_weights()[0]))
"""


def page_example(code):
    page = next(rule.page for rule in all_rules() if rule.code == code).read_text()
    return page.split("```python before")[1].partition("\n")[2].split("```")[0]


# The right numbers are TF 1.15's, but for code that only TF2 can run, where they follow from the arithmetic.
CHANGES = [
    pytest.param("TFM421", page_example("TFM421"), "1.0000", "0.7832", True, id="gan"),
    pytest.param("TFM422", PRELUDE + DECAY, "0.4160 -1.4237", "0.3738 -1.3603", True, id="decay"),
    pytest.param("TFM422", PRELUDE + IGNORED_RATE, "0.9775 0.9250", "0.7750 0.2500", False, id="lr"),
    pytest.param("TFM423", page_example("TFM423"), "1.0000", "0.9928", True, id="adadelta"),
    pytest.param("TFM423", PRELUDE + SMALL_GRADIENTS, "0.4748 0.6921", "0.7359 0.7369", True, id="rmsprop"),
    pytest.param("TFM424", page_example("TFM424"), "0.1638", "0.3443", True, id="gru"),
    pytest.param("TFM425", page_example("TFM425"), "19.9800", "0.9998", True, id="batch-norm"),
    pytest.param("TFM426", page_example("TFM426"), "0.8000", "0.6000", False, id="module"),
    pytest.param("TFM427", page_example("TFM427"), "1.0000", "3.0000", False, id="traced-call"),
    pytest.param("TFM428", page_example("TFM428"), "1.0000", "0.5000", True, id="binary-accuracy"),
]
changes = pytest.mark.parametrize(("code", "source", "wrong", "right", "ran_on_tf1"), CHANGES)


@changes
def test_wrong_without_the_fix_and_right_with_it(project, code, source, wrong, right, ran_on_tf1):
    without, fixed = project(source), project(source)
    without.fix(ignore=(code,))
    assert_same_output(without.run(), wrong)
    fixed.fix()
    assert_same_output(fixed.run(), right)


@pytest.mark.tf1
@pytest.mark.parametrize(("source", "right"), [change.values[1:4:2] for change in CHANGES if change.values[4]])
def test_the_right_number_is_tf1s(project, source, right):
    assert_same_output(project(source).run(tf1=True), right)
