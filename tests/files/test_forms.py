"""Every form in tests/forms.py gets what it is owed, to the byte."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests import forms

CONTENT_FORMS = {name: owed for name, _, owed in (*forms.scripts(), *forms.notebooks())}
REFUSED = {
    "gbk_undeclared": "not valid utf-8",
    "utf16": "UTF-16",
    "python2_async_keyword": "`async`",
    "merge_conflict": "merge conflict",
    "nb_format_3": "format 3",
    "nb_truncated": "not valid JSON",
    "read_only": "read-only",
} | ({"type_parameters": "not valid Python"} if sys.version_info < (3, 12) else {})
CONVERTED = ["python2_print", "python2_tabs_and_spaces"]
UNTOUCHED = [name for name, owed in CONTENT_FORMS.items() if owed == forms.NOTHING]
# Form: the files that change. The rest of its folder must not.
FIXED = {name: ["main.ipynb" if name.startswith("nb_") else "main.py"] for name in CONTENT_FORMS}
FIXED = {name: files for name, files in FIXED.items() if name not in (*REFUSED, *CONVERTED, *UNTOUCHED)} | {
    "executable": ["main.py"],
    "no_extension": ["train"],
    "odd_path": ["my model (v1) é/main copy.py"],
    "symlink_file": ["real.py"],
    "symlink_out_of_tree": ["main.py"],
    "symlink_dangling": ["main.py"],
    "symlink_loop": ["main.py"],
    "hard_link": ["main.py", "twin.py"],
    "with_virtualenv": ["main.py"],
    "one_bad_file_in_tree": ["main.py", "sub/later.py"],
}
STILL_NAMED = {"one_bad_file_in_tree": "bad.py:5:1: TFM001", "nb_one_broken_cell": "main.ipynb:cell 3:1:15: TFM001"}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forms")
    assert sorted(name for name, _, _ in forms.write_forms(folder)) == sorted(
        [*REFUSED, *CONVERTED, *UNTOUCHED, *FIXED]
    )
    return folder


def snapshot(folder):
    paths = [os.path.join(parent, name) for parent, folders, files in os.walk(folder) for name in folders + files]
    return {os.path.relpath(path, folder): (os.lstat(path).st_mode, content(path)) for path in paths}


def content(path):
    if os.path.islink(path) or os.path.isdir(path):
        return os.readlink(path) if os.path.islink(path) else None
    with open(path, "rb") as file:
        return file.read()


def migrated_script(data):
    floor = rb"import tensorflow.compat.v1 as tf\1\1tf.disable_v2_behavior()\1"
    return re.sub(rb"import tensorflow as tf(\r\n|\r|\n)", floor, data)


def migrated_notebook(data):
    book = json.loads(data)
    for cell in book["cells"][1:]:
        code = migrated_script(("".join(cell["source"]) + "\n").encode()).decode()[:-1]
        code = code.replace("%tensorflow_version 1.x\n", "")
        cell["source"] = code if isinstance(cell["source"], str) else code.splitlines(True)
    margin = re.match(rb"\{\r?\n( +)", data)
    text = json.dumps(book, indent=len(margin[1]) if margin else None, ensure_ascii=False) + "\n"
    return text.encode().replace(b"\n", b"\r\n" if b"\r\n" in data else b"\n")


@pytest.mark.parametrize("form", FIXED)
def test_is_fixed_and_every_other_byte_stays(written, tmp_path, cli, form):
    folder = written / form
    named = ["train"] if form == "no_extension" else []
    before = snapshot(folder)
    expected = dict(before)
    for name in FIXED[form]:
        mode, data = before[name]
        expected[name] = mode, (migrated_notebook if name.endswith(".ipynb") else migrated_script)(data)
        assert expected[name] != before[name]

    if form != "lines_100k":  # whose size is the point, and costs seconds each run
        diff = cli(folder, "fix", *named)
        assert (diff.status, snapshot(folder)) == (1, before)
        copy = shutil.copytree(folder, tmp_path / "copy", symlinks=True)
        subprocess.run(["git", "apply"], cwd=copy, input=diff.raw, check=True)
        assert all(content(copy / name) == expected[name][1] for name in FIXED[form] if name != "twin.py")

    result = cli(folder, "fix", "--write", *named)
    assert snapshot(folder) == expected
    assert (written / "_outside/shared.py").read_text() == forms.PROGRAM
    assert result.status == (form in STILL_NAMED)
    assert STILL_NAMED.get(form, "") in result.out
    if form != "lines_100k":
        again = cli(folder, "fix", *named)
        assert (again.status, again.raw) == (form in STILL_NAMED, b"")
        assert cli(folder, "check", *named).status == (form in STILL_NAMED)


@pytest.mark.parametrize("form", REFUSED)
def test_is_named_with_the_cause_and_left_alone(written, cli, form):
    before = snapshot(written / form)
    result = cli(written / form, "fix", "--write")
    assert result.status == (2 if form == "read_only" else 1)
    assert re.search(rf"main\.(py|ipynb).*{REFUSED[form]}", result.out + result.err)
    assert snapshot(written / form) == before


@pytest.mark.parametrize("form", CONVERTED)
def test_python_2_is_converted(written, cli, form):
    assert cli(written / form, "fix", "--write").status == cli(written / form, "check").status == 0
    assert "compat.v1" in (written / form / "main.py").read_text()


@pytest.mark.parametrize("form", UNTOUCHED)
def test_gets_no_change_and_no_error(written, cli, form):
    before = snapshot(written / form)
    assert cli(written / form, "check").status == cli(written / form, "fix", "--write").status == 0
    assert snapshot(written / form) == before
