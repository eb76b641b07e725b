import ast
import os
import warnings
from pathlib import Path

import pytest

from tf2migrate.source.read import MAX_SCRIPT_BYTES, read_source, source_from_bytes
from tf2migrate.source.text import Edit, Location, SourceError


def script(data):
    return source_from_bytes(Path("main.py"), data)


def refusal(action):
    with pytest.raises(SourceError) as raised:
        action()
    return raised.value


def test_offsets_count_characters_where_ast_counts_bytes():
    source = script('a = 1\r\n\x0cnote = "対数 🙂\u2028"; value = other\r\n'.encode())
    name = source.parse().body[-1].value
    start = source.offset(name.lineno, name.col_offset)
    assert source.text[start : source.offset(name.end_lineno, name.end_col_offset)] == "other"
    assert source.locate(start) == Location(2, 26)
    assert source.line_at(start).endswith("value = other")


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_inserted_lines_take_the_files_ending(ending):
    source = script(b"a = 1\nb = 2".replace(b"\n", ending))
    result = source.edited([Edit(6, 6, "x\n"), Edit(11, 11, "\ny")])
    assert result.to_bytes() == b"a = 1\nx\nb = 2\ny".replace(b"\n", ending)


def test_lines_repeated_by_a_long_replacement_keep_their_own_endings():
    source = script(b"a\r\nb\nc\r\nd\n")
    assert source.edited([Edit(0, 7, "A\nb\nc\nD")]).to_bytes() == b"A\r\nb\nc\r\nD\n"


def test_insertions_at_one_offset_keep_their_order_ahead_of_a_replacement():
    edits = [Edit(0, 1, "new"), Edit(0, 0, "z\n"), Edit(0, 0, "a\n")]
    assert script(b"x\n").edited(edits).text == "z\na\nnew\n"


def test_overlapping_edits_are_a_bug():
    with pytest.raises(ValueError, match="overlap"):
        script(b"abc\n").edited([Edit(0, 2, ""), Edit(1, 3, "")])


@pytest.mark.parametrize(
    ("data", "edit", "cause"),
    [
        (b"# coding: latin-1\nx = 1\n", Edit(22, 23, "'対'"), "can't store"),
        (b"#!/bin/python\n# coding: latin-1\nx = '\xc3\xa9'\n", Edit(0, 0, "import os\n"), "coding line"),
        (b"# coding: cp932\nx = '\x87\x90'\n", Edit(16, 17, "y"), "bytes outside the fix"),
        (b"a\rb\n", Edit(2, 3, ""), "line ending"),
    ],
)
def test_an_edit_that_would_damage_the_file_is_refused(data, edit, cause):
    assert cause in refusal(lambda: script(data).edited([edit])).message


@pytest.mark.parametrize(
    ("data", "cause", "line"),
    [
        (b"# caf\xe9\n", "not valid utf-8", 1),
        (b"\xef\xbb\xbfa\r\nb\r\n# \xca\xe4\n", "not valid utf-8", 3),
        (b"# coding: klingon\n", "klingon", 1),
        (b"# coding: rot13\n", "coding line", 1),
        (b"\xef\xbb\xbf# coding: latin-1\n", "coding line", 1),
        (b"a = 1\n\0", "NUL", 2),
        (b"try:\n    pass\nexcept (A, B), error:\n    pass\n", "Python 2", 3),
        (b"mode = 0755\n", "Python 2", 1),
        (b"x = 1\nx.cuda(async=True)\n", "`async`", 2),
        (b"x = (\n<<<<<<< HEAD\n1\n=======\n2\n>>>>>>> other\n)\n", "merge conflict", 2),
        (b"def f(:\n", "not valid Python", 1),
    ],
)
def test_a_refusal_names_its_cause_and_line(data, cause, line):
    error = refusal(lambda: script(data).parse())
    assert cause in error.message
    assert error.location.line == line


@pytest.mark.parametrize(
    "code",
    ["x = " + " + ".join(["a"] * 200_000), "x = a" + ".b()" * 100_000, "x = " + "-" * 100_000 + "1"],
    ids=["sum", "calls", "signs"],
)
def test_extreme_nesting_is_refused(code):
    assert "nested too deeply" in refusal(script(code.encode()).parse).message


def test_the_users_invalid_escapes_raise_no_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert isinstance(script(b"x = '\\d'\n").parse(), ast.Module)


def test_a_huge_file_and_a_pipe_are_refused_without_being_read(tmp_path):
    with open(tmp_path / "huge.py", "wb") as file:
        file.truncate(MAX_SCRIPT_BYTES + 1)
    os.mkfifo(tmp_path / "pipe.py")
    assert "too large" in refusal(lambda: read_source(tmp_path / "huge.py")).message
    assert "not a regular file" in refusal(lambda: read_source(tmp_path / "pipe.py")).message
