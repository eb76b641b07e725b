import json
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from tf2migrate.source.read import source_from_bytes
from tf2migrate.source.text import Edit, Location, SourceError


def document(*cells, minor=2):
    made = [
        {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": [], "source": cell.splitlines(True)}
        | ({"id": f"cell{number}"} if minor >= 5 else {})
        for number, cell in enumerate(cells)
    ]
    return {"cells": made, "metadata": {}, "nbformat": 4, "nbformat_minor": minor}


def load(text):
    return source_from_bytes(Path("main.ipynb"), text.encode())


def notebook(*cells):
    return load(json.dumps(document(*cells), indent=1))


def cells_of(source):
    return ["".join(cell["source"]) for cell in json.loads(source.to_bytes())["cells"]]


def renamed(source):
    return source.edited(Edit(*match.span(), "newer") for match in re.finditer(r"\bold\b", source.text))


@pytest.mark.parametrize(
    "cell",
    [
        "%matplotlib inline\nCODE",
        "!echo old 'unclosed (\nCODE",
        "!pip install \\\n  old \\\n  more\nCODE",
        "a, b = !echo old\nCODE",
        "out = %env old\nCODE",
        "if True:\n    !echo old\n    CODE",
        "old.thing?\n??old\nold.*load*?\nCODE",
        "%time CODE",
        "%time y = CODE",
        "%time for i in x: CODE",
        "%timeit -n 10 -r3 -q CODE",
        "best = %timeit -o CODE",
        "for i in x:\n    %time CODE\n    CODE",
        "%%time\nCODE",
        "#@title Train\n%%capture output\n%%time\n!echo old\nCODE",
        "  a = 1\n  if a:\n    CODE\n  !echo old",
        "%ls\nz = (7\n% CODE)",
        "%ls\nz = 7 \\\n% CODE",
        "%ls\ntext = '''\n!not a magic\n%nor this'''; CODE",
        "%ls\nCODE  # why?",
        "%ls\r\nCODE\r\n",
        "%ls\n'対数🙂'; CODE",
        "await CODE",
    ],
)
def test_code_is_edited_and_magics_are_not(cell):
    source = notebook(cell.replace("CODE", "old(1)"))
    assert not source.problems
    source.parse()
    assert cells_of(renamed(source)) == [cell.replace("CODE", "newer(1)")]


@pytest.mark.parametrize("cell", ["%%bash\necho old\nold", "%%writefile a.py\nold(1)", "cd old/..", "pip install old"])
def test_a_cell_that_is_not_python_is_left_alone(cell):
    source = notebook(cell, "old")
    assert not source.problems
    assert cells_of(renamed(source)) == [cell, "newer"]


def test_locations_count_in_the_cell_as_the_user_sees_it():
    source = notebook("a = 1", "", "%%time\nb = 2\n%time c = old")
    offset = source.text.index("old")
    assert source.locate(offset) == Location(3, 11, cell=3)
    assert source.line_at(offset) == "%time c = old"


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("mark = 1", "before\nmark = 1\nafter"),
        ("%%time\nmark = 1", "%%time\nbefore\nmark = 1\nafter"),
        ("%time mark = 1", "before\n%time mark = 1\nafter"),
        ("  mark = 1", "  before\n  mark = 1\n  after"),
    ],
)
def test_lines_inserted_at_a_cells_edges_stay_in_it(cell, expected):
    source = notebook("first", cell, "last")
    start = source.text.index("mark")
    end = start + len("mark = 1\n")
    result = source.edited([Edit(start, start, "before\n"), Edit(end, end, "after\n")])
    assert cells_of(result) == ["first", expected, "last"]


@pytest.mark.parametrize(
    ("cells", "old", "new"),
    [
        (["a", "b"], "a\n\nb", "c"),
        (["if a:\n    !ls\n    b"], "a:\n    ___\n    b", "c:\n    ___\n    d"),
        (["%time f(a)"], "a", "\n    a,\n"),
        (["a\n%time b"], "a\nb", "c"),
    ],
)
def test_an_edit_that_the_cells_cannot_hold_is_refused(cells, old, new):
    source = notebook(*cells)
    start = source.text.index(old)
    for action in (source.validate, source.edited):
        with pytest.raises(SourceError):
            action([Edit(start, start + len(old), new)])


@pytest.mark.parametrize("broken", ["print 'a'", "x = 1 + \\", "text = '''open", "x = '\ud800'"])
def test_a_broken_cell_is_named_and_the_others_go_on(broken):
    source = notebook("old", broken, "old")
    assert [problem.location.cell for problem in source.problems] == [2]
    assert cells_of(renamed(source)) == ["newer", broken, "newer"]


LAYOUTS = {
    "jupyter": lambda book: json.dumps(book, indent=1, ensure_ascii=False) + "\n",
    "escaped": lambda book: json.dumps(book, indent=4),
    "tabs_crlf_bom": lambda book: "\ufeff" + json.dumps(book, indent="\t", ensure_ascii=False).replace("\n", "\r\n"),
    "one_line": json.dumps,
    "minified": lambda book: json.dumps(book, separators=(",", ":")),
    "html_safe": lambda book: json.dumps(book, indent=2).replace("<", "\\u003c").replace("/", "\\/"),
}


@pytest.mark.parametrize("dump", LAYOUTS.values(), ids=LAYOUTS)
def test_the_result_is_what_the_same_writer_would_have_saved(dump):
    source = load(dump(document("import a", "old < 1 / 2  # é🙂\nkept")))
    result = renamed(source.edited([Edit(9, 9, "import b\n")]))
    assert result.to_bytes().decode() == dump(document("import a\nimport b", "newer < 1 / 2  # é🙂\nkept"))


@pytest.mark.parametrize("minor", [0, 5])
@pytest.mark.parametrize("layout", ["jupyter", "tabs_crlf_bom", "one_line", "minified"])
def test_the_setup_cell_is_valid_added_once_and_in_the_notebooks_layout(layout, minor):
    source = load(LAYOUTS[layout](document("import a", minor=minor)))
    first = source.with_dependencies({"tf1_support/a.py": "a = 1\n"}, [])
    wanted = {"tf1_support/a.py": "a = 1\n", "tf1_support/b.py": "b = 2\n"}, ["tf-keras"]
    second = first.with_dependencies(*wanted)
    book = json.loads(second.to_bytes())
    nbformat.validate(book)
    assert len(book["cells"]) == 2
    assert second.text == source.text
    assert second.to_bytes().decode() == LAYOUTS[layout](book)
    assert second.with_dependencies(*wanted).to_bytes() == second.to_bytes()


def test_the_setup_cell_writes_the_missing_files_which_stay_importable_from_another_folder(tmp_path):
    text = "a = \"\\n é\" '''\n\"\"\"\n%d\n!x \\\n'''\n"
    for name in ("tf1_support/edited.py", "drive/tf1_support/theirs.py"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("mine = 1")
    files = {"tf1_support/__init__.py": "\n", "tf1_support/new.py": text, "tf1_support/edited.py": "ours\n"}
    later = "import os; os.chdir('drive'); from tf1_support import new, edited, theirs; edited.mine, theirs.mine"
    cells = cells_of(notebook(later).with_dependencies(files, []))
    subprocess.run([sys.executable, "-c", "\n".join(cells)], cwd=tmp_path, check=True)
    assert (tmp_path / "tf1_support/new.py").read_text("utf-8") == text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[]", "not a notebook"),
        ('{"cells": [{"cell_type": "code", "source": 3}]}', "without a type or a source"),
        ('{"cells": [\n<<<<<<< HEAD\n', "merge conflict"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("[" * 200_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_not_a_notebook_is_refused_with_the_cause(text, cause):
    with pytest.raises(SourceError, match=cause):
        load(text)
