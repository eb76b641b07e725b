"""Edits follow the file's layout and keep its comments."""

import ast
from pathlib import Path

import pytest

from tf2migrate.config import Settings
from tf2migrate.edit.history import trace_back
from tf2migrate.rule import CannotFix, Finding, Fix, Rule, Stage
from tf2migrate.run import engine
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project
from tf2migrate.source.read import source_from_bytes


@pytest.fixture
def fix(tmp_path):
    """Applies each action, as a fix of its own, to the calls of `f`."""

    def fix(text, *actions, once=True):
        def check(module):
            for call in module.nodes(ast.Call):
                if getattr(call.func, "id", None) == "f":
                    for action in actions:
                        yield Finding(call, "", Fix("", lambda edit, action=action, call=call: action(edit, call)))

        module = Module(source_from_bytes(tmp_path / "main.py", text.encode()), Project(Settings(tmp_path)))
        return engine.fix(module, [Rule("TFM999", "test", "", Path(), Stage.REWRITE, check)], once=once)

    return fix


def add(edit, call):
    edit.set_keyword(call, "z", "1")


def drop_last(edit, call):
    edit.remove_argument(call, [*call.args, *call.keywords][-1])


def drop_first(edit, call):
    edit.remove_argument(call, call.args[0])


def remove(edit, call):
    edit.remove(edit.module.statement(call))


def follow(edit, call):
    edit.insert_after(edit.module.statement(call), "g()")


def precede(edit, call):
    edit.insert_before(edit.module.statement(call), "if a:\n    g()")


def reshuffle(edit, call):
    edit.rename_keyword(call, "lr", "learning_rate")
    edit.wrap(call.keywords[0].value, "decayed(", ")")
    edit.remove_argument(call, call.keywords[1])
    edit.add_argument(call, "decay_steps=0.1")


def unwrap(edit, call):
    edit.unwrap(edit.module.statement(call))


def named(name):
    return lambda edit, call: edit.replace(call.func, edit.name(name, call))


@pytest.mark.parametrize(
    ("action", "before", "after"),
    [
        (add, "f()", "f(z=1)"),
        (add, "f(a, z=2)", "f(a, z=1)"),
        (add, "(f)( (a) )", "(f)( (a), z=1 )"),
        (add, "f(a,\n  b)", "f(a,\n  b,\n  z=1)"),
        (add, "f(\n    a,\n    b,  # why\n)", "f(\n    a,\n    b,  # why\n    z=1,\n)"),
        (add, "f(\n    a, b\n)", "f(\n    a, b, z=1\n)"),
        (drop_last, "f(a, b=2)", "f(a)"),
        (drop_last, "f(\n    a,  # one\n    b,\n)", "f(\n    a,  # one\n)"),
        (drop_first, "x = 1\nf(a,  # one\n  b)", "x = 1\n# one\nf(b)"),
        (remove, "a\nf()  # why\nb\n", "a\n# why\nb\n"),
        (remove, "if a:\n    f()\n    f()\n", "if a:\n    pass\n"),
        (reshuffle, "f(lr=0.1, decay=0.1, *a)", "f(learning_rate=decayed(0.1), *a, decay_steps=0.1)"),
        (remove, "a; f(); b", "a; b"),
        (follow, "if a: f()  # why\nb", "if a: f(); g()  # why\nb"),
        (follow, "if a:\n\tf()  # why\n", "if a:\n\tf()  # why\n\tg()\n"),
        (precede, "if b:\n\tf()\n", "if b:\n\tif a:\n\t\tg()\n\tf()\n"),
        (unwrap, "with f():  # why\n  a = '''\n  b'''\n  if a:\n    c\n", "# why\na = '''\n  b'''\nif a:\n  c\n"),
        (named("numpy.sum"), "import numpy as n\nf()", "import numpy as n\nn.sum()"),
        (named("numpy.sum"), '"""Doc."""\nnp = 1\nf()', '"""Doc."""\nnp = 1\nimport numpy\nnumpy.sum()'),
        (named("os.getcwd"), "import re\n\nimport a\nf()", "import os\nimport re\n\nimport a\nos.getcwd()"),
        (
            named("tensorflow.where"),
            "import tensorflow.compat.v1 as tf\nf()",
            "import tensorflow.compat.v1 as tf\ntf.compat.v2.where()",
        ),
        (
            named("tf1_support.hparams.HParams"),
            "import tensorflow\nhparams = f()",
            "import tensorflow\nfrom tf1_support import hparams as tf1_hparams\nhparams = tf1_hparams.HParams()",
        ),
    ],
)
def test_edit(fix, action, before, after):
    result = fix(before, action, once=action is not remove)
    assert result.module.source.text == after


def test_libcst_statement_round_trips_in_an_indented_block(fix):
    def rename(edit, call):
        function = edit.module.function(call)
        tree = edit.cst(function)
        edit.replace(function, tree.with_changes(name=tree.name.with_changes(value="h")))

    before = "class A:\n\t@d\n\tdef g(s):  # why\n\t\tf('''\n x''',\n\t\t  1)\n\tb = 1\n"
    assert fix(before, rename).module.source.text == before.replace("def g", "def h")


def test_colliding_fixes_are_not_both_made(fix):
    assert fix("f()", add, lambda edit, call: edit.add_argument(call, "y=2")).module.source.text == "f(z=1)"


def test_declined_fix_leaves_its_reason(fix):
    def decline(edit, call):
        edit.replace(call, "g()")
        raise CannotFix("because")

    result = fix("f()", decline)
    assert (result.module.source.text, result.remaining[0].finding.why_no_fix) == ("f()", "because")


@pytest.mark.parametrize(
    "action",
    [lambda edit, call: 1 / 0, lambda edit, call: edit.replace(call, "("), precede],
    ids=["raises", "breaks", "loops"],
)
def test_faulty_rule_is_reported_as_our_bug(fix, action, monkeypatch):
    monkeypatch.delenv("TF2MIGRATE_DEBUG")
    with pytest.raises(engine.RuleCrash, match="TFM999"):
        fix("f()", action, once=False)


def test_lines_trace_back_to_their_origin(fix):
    result = fix("a\nf()\nb\n", follow)
    assert result.module.source.text == "a\nf()\ng()\nb\n"
    assert trace_back(result.history, 2, 5) == (2, 5, [])
    assert trace_back(result.history, 6, 9) == (5, 5, ["TFM999"])
    assert trace_back(result.history, 10, 11) == (6, 7, [])
