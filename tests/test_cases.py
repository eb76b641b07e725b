"""Whole programs: migrated, run on real TensorFlow, and compared with what TF 1.15 printed."""

from pathlib import Path

import pytest

from tests.projects import assert_same_output

CASES = Path(__file__).with_name("cases")


def cases(*groups):
    folders = [folder for group in groups for folder in sorted((CASES / group).iterdir())]
    return pytest.mark.parametrize("case", folders, ids=lambda folder: folder.name)


def files_of(case):
    return {path.name: path.read_bytes() for path in case.glob("*.py")}


@cases("headline", "legacy")
def test_migrated_program_gives_the_right_output(project, case):
    program = project(files_of(case))
    program.fix()
    assert_same_output(program.run(), (case / "expected.txt").read_text())
    assert [finding for finding in program.check() if not finding.note] == []


@cases("clean")
def test_correct_program_is_left_alone(project, case):
    program = project(files_of(case))
    assert program.check() == []
    assert program.plan().changes == []
