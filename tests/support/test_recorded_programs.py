"""Each support module gives the numbers, names and errors that TensorFlow 1.15 gave."""

from functools import cache

import pytest

from tests.support import record
from tests.warm_python import WarmPython

python_for = cache(WarmPython)


@pytest.mark.parametrize("name", record.PROGRAMS)
def test_program_gives_what_tf1_gave(name):
    python = python_for(legacy_keras="Needs Keras 2" in record.PROGRAMS[name].read_text())
    want = record.recorded(name)
    assert want
    differences = record.differences(record.run(python, name), want)
    assert not differences, "\n".join(differences)
