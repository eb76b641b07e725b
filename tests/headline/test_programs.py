"""Templates, step counters and freezes in many spellings: what is found, what is written, and what it prints."""

import pytest

from tests.headline.cases import OUR_CODES, read_cases
from tests.projects import assert_same_output

CASES = read_cases()


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=[case.name for case in cases])


def ours(diagnostics):
    return [diagnostic for diagnostic in diagnostics if OUR_CODES.match(diagnostic.code)]


@each(CASES)
def test_found_fixed_and_run(project, case):
    scratch = project(case.files)
    assert [diagnostic.code for diagnostic in ours(scratch.check())] == case.finds
    scratch.fix()
    fixed = "".join(map(scratch.read, case.files))
    assert [text for text in case.has if text not in fixed] == [], fixed
    assert [text for text in case.lacks if text in fixed] == [], fixed
    assert [diagnostic.code for diagnostic in ours(scratch.check()) if not diagnostic.note] == case.leaves
    if case.output is not None:
        assert_same_output(scratch.run(), case.output)


@pytest.mark.tf1
@each([case for case in CASES if case.same_on_tf1])
def test_expected_output_is_that_of_tf1(project, case):
    assert_same_output(project(case.files).run(tf1=True), case.output)
