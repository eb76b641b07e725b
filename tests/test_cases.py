"""Whole programs: migrated, run on real TensorFlow, and compared with what TF 1.15 printed."""

from pathlib import Path

import pytest

from tests.projects import assert_same_output

CASES = Path(__file__).with_name("cases")


def cases(*groups):
    folders = [folder for group in groups for folder in sorted((CASES / group).iterdir())]
    return pytest.mark.parametrize("case", folders, ids=lambda folder: folder.name)


def files_of(case):
    return {path.name: path.read_bytes() for path in case.iterdir() if path.name != "expected.txt"}


@cases("headline", "legacy")
def test_migrated_program_gives_the_right_output(project, case):
    program = project(files_of(case))
    program.fix()
    assert_same_output(program.run(), (case / "expected.txt").read_text())
    assert [finding for finding in program.check() if not finding.note] == []


@cases("flow")
def test_era_and_values_are_followed_through_the_program(project, case):
    program = project(files_of(case))
    program.fix()
    assert_same_output(program.run(), (case / "expected.txt").read_text())


@cases("two_runs")
def test_script_fixed_before_its_modules(project, case):
    program = project(files_of(case))
    program.fix("main.py")
    program.fix()
    assert_same_output(program.run(), (case / "expected.txt").read_text())


@cases("clean")
def test_correct_program_is_left_alone(project, case):
    program = project(files_of(case))
    assert program.check() == []
    assert program.plan().changes == []
