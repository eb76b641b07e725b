"""Whole programs that their libraries, or their Python, would stop."""

from pathlib import Path

import pytest

from tests.projects import assert_same_output

CASES = sorted((Path(__file__).parents[1] / "cases" / "libraries").iterdir())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_migrated_program_gives_its_old_output(project, case):
    program = project({path.relative_to(case): path.read_bytes() for path in case.rglob("*.py")})
    program.fix()
    assert_same_output(program.run(), (case / "expected.txt").read_text())
