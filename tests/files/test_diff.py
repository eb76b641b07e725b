import difflib
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tf2migrate.report.diff import unified_diff

LINES = st.sampled_from([b"\n", b"a\n", b"a\r\n", b"b\r", b"-- c\n", b"\xff\x0c\n", b"end"]) | st.integers(0, 30).map(
    lambda number: b"line %d\n" % number
)


def applied(folder, name, before, after):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    if before is not None:
        path.write_bytes(before)
    subprocess.run(["git", "apply"], cwd=folder, input=b"".join(unified_diff(name, before, after)), check=True)
    return path.read_bytes()


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(LINES, st.none() | st.none() | st.lists(LINES, max_size=2)), min_size=1, max_size=40))
def test_git_apply_turns_any_content_into_any_other(tmp_path_factory, lines):
    before = b"".join(line for line, _ in lines)
    after = b"".join(line if new is None else b"".join(new) for line, new in lines)
    if before != after:
        assert applied(tmp_path_factory.mktemp("diff"), "a.py", before, after) == after


@pytest.mark.parametrize("name", ["a b/c d.py", "é/対.py", 'quo"te\\.py', "tab\tnew\nline.py", "caf\udce9.py"])
@pytest.mark.parametrize("before", [None, b"old\n"])
def test_any_name_works_from_a_folder_inside_a_repository(tmp_path, name, before):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "inner").mkdir()
    assert applied(tmp_path / "inner", name, before, b"new\n") == b"new\n"


def test_an_ordinary_change_reads_like_any_other_diff():
    old = [b"line %d\n" % number for number in range(30)]
    new = [b"first\n", *old[:10], b"changed\n", *old[11:15], *old[16:]]
    expected = difflib.diff_bytes(difflib.unified_diff, old, new, b"a/x.py", b"b/x.py")
    assert list(unified_diff("x.py", b"".join(old), b"".join(new))) == list(expected)
