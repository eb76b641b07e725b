import json
from pathlib import Path

import pytest

from tests import forms
from tf2migrate.source.noqa import silenced, with_noqa
from tf2migrate.source.read import source_from_bytes


def marked(text):
    """A source, and the span between its « and »."""
    start, end = text.index("«"), text.index("»") - 1
    return source_from_bytes(Path("main.py"), text.replace("«", "").replace("»", "").encode()), start, end


@pytest.mark.parametrize(
    "text",
    [
        "«f()»  # noqa: TFM102",
        "«f()»  #NOQA:tfm102 because",
        "«f()»  # noqa: E501, TFM102,W1",
        "«f()»  # noqa: E501 TFM1",
        "«f()»  # type: ignore  # noqa: TFM",
        "«f(  # noqa: TFM102\n  1,\n)»",
        "«f(\n  1,\n)»  # noqa: TFM102",
        "x = «f()» + \\\n  1  # noqa: TFM102",
        "x = «f()» + '''\n'''  # noqa: TFM102",
        "«with a:  # noqa: TFM102\n  pass»",
        "a = '\x0c\u2028'\r«f()»  # noqa: TFM102\r",
    ],
)
def test_silences(text):
    assert silenced(*marked(text), "TFM102")


@pytest.mark.parametrize(
    "text",
    [
        "«f()»  # noqa",
        "«f()»  # noqa: TFM101, E102",
        "«f()»  # noqa: E501 unlike TFM102",
        "«f('# noqa: TFM102')»",
        "a  # noqa: TFM102\n«f()»\nb  # noqa: TFM102",
        "[\n  «f()»,\n  g(),  # noqa: TFM102\n]",
        "«with a:\n  pass»  # noqa: TFM102",
    ],
)
def test_does_not_silence(text):
    assert not silenced(*marked(text), "TFM102")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("«f()»", "f()  # noqa: TFM102"),
        ("«f()»  # why\n", "f()  # why  # noqa: TFM102\n"),
        ("«f()»  # noqa\n", "f()  # noqa  # noqa: TFM102\n"),
        ("«f()»  # noqa: E501 too long\n", "f()  # noqa: E501, TFM102 too long\n"),
        ("x = «f()» + \\\n  1\n", "x = f() + \\\n  1  # noqa: TFM102\n"),
        ("«f('''\ntext''')»\n", "f('''\ntext''')  # noqa: TFM102\n"),
    ],
)
def test_a_comment_is_added_where_one_can_stand(before, after):
    source, start, _ = marked(before)
    assert with_noqa(source, [(start, "TFM102")]).text == after


def test_add_noqa_lets_the_check_pass_and_fix_then_changes_nothing(project, cli):
    book = forms.notebook(["!pip install tensorflow==1.15 keras==2.2.4", "%%time\n" + forms.PROGRAM])
    program = project({"main.py": forms.PROGRAM.replace("\n", "\r\n").encode(), "book.ipynb": book})
    assert cli(program.root, "check", "--add-noqa").status == 0
    script = forms.PROGRAM.replace("as tf", "as tf  # noqa: TFM201, TFM202", 1)
    assert (program.root / "main.py").read_bytes() == script.replace("\n", "\r\n").encode()
    cells = ["".join(cell["source"]) for cell in json.loads(program.read("book.ipynb"))["cells"][1:]]
    assert cells == ["!pip install tensorflow==1.15 keras==2.2.4  # noqa: TFM602", "%%time\n" + script.rstrip()]
    assert cli(program.root, "check").status == cli(program.root, "fix").status == 0


def test_add_noqa_names_what_no_comment_can_silence(project, cli):
    program = project({"old.py": "print 'a'\n", "requirements.txt": "tensorflow==1.15\n"})
    result = cli(program.root, "check", "--add-noqa")
    assert "exclude those files and ignore TFM307" in result.out
    assert program.read("requirements.txt") == "tensorflow==1.15\n"
    assert result.status == 1
    assert "old.py:1:1: TFM001" in result.out
