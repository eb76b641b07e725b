"""No conversion of a generated program changes what it prints.

TF2MIGRATE_SEEDS=0:500 tries more of them.
"""

import os

import pytest

from tests.native.generator import generate
from tests.projects import assert_same_output

SEEDS = range(*map(int, os.environ.get("TF2MIGRATE_SEEDS", "0:40").split(":")))


def is_converted(program):
    return "disable_v2_behavior" not in program.read()


def test_all_are_converted_and_most_by_the_first_tier(project):
    compiled = 0
    for seed in range(60):
        program = project(generate(seed))
        codes = program.codes(native=True)
        assert "TFM501" in codes or "TFM504" in codes, seed
        compiled += "TFM501" in codes
    assert compiled >= 30


@pytest.mark.tf1
@pytest.mark.parametrize("seed", SEEDS)
def test_prints_what_tensorflow_1_prints(project, seed):
    program = project(generate(seed))
    wanted = program.run(tf1=True)
    program.fix(native=True)
    assert_same_output(program.run(), wanted)


@pytest.mark.tf1
@pytest.mark.parametrize("seed", SEEDS)
def test_second_tier_prints_what_tensorflow_1_prints(project, seed):
    files = generate(seed)
    # The first tier declines this, whatever the rest is.
    program = project(files | {"main.py": "globals()\n" + files["main.py"]})
    wanted = program.run(tf1=True)
    assert "TFM504" in [finding.code for finding in program.fix(native=True).fixed]
    assert_same_output(program.run(), wanted)


@pytest.mark.parametrize("seed", [2, 7, 17, 48])
def test_prints_what_the_plain_fix_prints(project, seed):
    program = project(generate(seed))
    program.fix()
    wanted = program.run()
    program.fix(native=True)
    assert is_converted(program)
    assert_same_output(program.run(), wanted)
