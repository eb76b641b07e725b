"""Whole Keras programs: migrated, run, and compared with what the version that they were written for printed."""

from pathlib import Path

import pytest

from tests.projects import assert_same_output

CASES = sorted((Path(__file__).parents[1] / "cases" / "keras").iterdir())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_migrated_program_gives_the_right_output(project, case):
    program = project({path.name: path.read_bytes() for path in case.iterdir()})
    program.fix()
    assert_same_output(program.run(), (case / "expected.txt").read_text())
    assert [finding for finding in program.check() if not finding.note] == []
