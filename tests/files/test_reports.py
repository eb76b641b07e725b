import errno
import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests import forms
from tf2migrate.errors import DEBUG_VARIABLE
from tf2migrate.report import machine, readable
from tf2migrate.rule import Finding, Fix
from tf2migrate.run import migration
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.run.registry import all_rules
from tf2migrate.source.text import Location

AWKWARD = "[bold]a[/bold] \x1b[31m\u202e 100% [x](1) {0}\n::error::b"


def text_of(lines):
    return ["".join(piece if isinstance(piece, str) else piece[0] for piece in line) for line in lines]


def finding(**fields):
    path = Path.cwd() / fields.pop("path", "a.py")
    plain = Diagnostic(path, "TFM102", "a-name", "goes wrong", Location(7, 5), Location(7, 8), "x = f()", "mend it")
    return plain._replace(**fields)


def with_rule(monkeypatch, check):
    extra = all_rules()[0]._replace(code="TFM999", name="made-up", check=check)
    enabled = migration.enabled_rules
    monkeypatch.setattr(migration, "enabled_rules", lambda settings: [*enabled(settings), extra])
    monkeypatch.setattr(migration.Selection, "worth_analysing", lambda selection, progress: selection.files)


def on_terminal(folder, *argv, code="from tf2migrate.cli import main; main()", **variables):
    ours, theirs = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    command = [sys.executable, "-c", code, *argv]
    with subprocess.Popen(command, cwd=folder, stdout=theirs, stderr=theirs, env=environment | variables):
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 65536):
                shown += chunk
        except OSError:  # Linux's way of saying that the other end has closed
            pass
    os.close(ours)
    return shown.decode()


def test_full_shows_the_place_the_line_and_the_fix():
    line, start, end = "\t対 = f()  # why", Location(7, 6), Location(7, 9)
    assert text_of(readable.full([finding(line=line, start=start, end=end, changes_results=True)])) == [
        "a.py:7:6: TFM102 goes wrong",
        "   7 |     対 = f()  # why",
        "     |          ^^^",
        "     = fix (results will change): mend it",
        "",
    ]


def test_a_long_line_is_cut_around_the_finding():
    line, start, end = "a" * 9000 + "f()" + "b" * 9000, Location(1, 9001), Location(1, 9004)
    _, excerpt, carets, *_ = text_of(readable.full([finding(line=line, start=start, end=end)]))
    assert len(excerpt) < 200
    assert excerpt.index("f()") == carets.index("^^^")


def test_check_ends_with_a_summary_and_a_command_that_keeps_the_options(project, cli):
    program = project({"my code/main.py": forms.PROGRAM, "my code/old.py": "x = (\n", "my code/fine.py": ""})
    result = cli(program.root, "check", "my code", "--output-format", "concise", "--ignore", "TFM6")
    *findings, summary, limits, advice = result.out.splitlines()
    assert [re.match(r"(.*): (TFM\d+) .* \[(.*)\]$", line).groups() for line in findings] == [
        ("my code/main.py:1:1", "TFM201", "fix"),
        ("my code/main.py:1:1", "TFM202", "fix"),
        ("my code/old.py:1:5", "TFM001", "needs a person"),
    ]
    assert summary == "3 findings in 2 of 3 files: 2 can be fixed automatically, 1 needs a person."
    assert limits == "Only the source was read: nothing was run."
    assert advice.endswith(": tf2migrate fix --write --ignore TFM6 'my code'")
    assert result.status == 1


@pytest.mark.parametrize("command", ["check", "fix"])
@pytest.mark.parametrize("output", ["pipe", "terminal", "no colour"])
def test_source_text_stays_text(project, command, output):
    program = project({"::a.py": forms.PROGRAM.replace("as tf", "as tf  # [bold]a[/bold] :smile: \x1b[2J\u202e")})
    if output == "pipe":
        shown = program.cli(command).stdout
    else:
        shown = on_terminal(program.root, command, **({"NO_COLOR": "1"} if output == "no colour" else {}))
    if (command, output) == ("fix", "pipe"):
        assert "\x1b[2J\u202e" in shown  # a patch has to be exact
        return
    assert r"# [bold]a[/bold] :smile: \x1b[2J\u202e" in shown
    assert ("\x1b[" in shown) == (output == "terminal")
    assert not re.search(r"^\s*::", shown, re.M)


def test_a_long_run_shows_progress_on_a_terminal_only(project):
    code = "import tf2migrate.report.terminal as t; t._SECONDS_BEFORE_PROGRESS = 0"
    code += "; from tf2migrate.cli import main; main()"
    program = project({"a.py": "", "b.py": ""})
    assert "Checking" in on_terminal(program.root, "check", code=code)
    assert "Checking" not in on_terminal(program.root, "check", code=code, NO_COLOR="1")


def test_an_output_that_cannot_encode_the_text_spells_it_out(project):
    program = project(forms.PROGRAM.replace("as tf", "as tf  # 対"))
    assert r"# \u5bfe" in program.cli("check", env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout


def test_json_holds_each_finding_exactly():
    assert json.loads(machine.as_json([finding(message=AWKWARD)])) == [
        {
            "path": "a.py",
            "code": "TFM102",
            "name": "a-name",
            "message": AWKWARD,
            "start": {"cell": None, "line": 7, "column": 5},
            "end": {"cell": None, "line": 7, "column": 8},
            "source_line": "x = f()",
            "fix": "mend it",
            "changes_results": False,
            "why_no_fix": None,
            "note": False,
        }
    ]


def test_github_gets_one_command_for_each_finding():
    assert machine.as_github([finding(path="a,b:c.py", message=AWKWARD)]) == (
        "::error file=a%2Cb%3Ac.py,title=TFM102 a-name,line=7,col=5,endLine=7,endColumn=8::"
        "[bold]a[/bold] \\x1b[31m\\u202e 100%25 [x](1) {0}%0A::error::b%0Afix: mend it\n"
    )


def test_sarif_has_what_code_scanning_needs():
    log = json.loads(machine.as_sarif([finding(path="my é.py", message="[x](1) {0}"), finding(start=None, note=True)]))
    (run,) = log["runs"]
    assert log["version"] == "2.1.0"
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == ["TFM102"]
    region = {"startLine": 7, "startColumn": 5, "endLine": 7, "endColumn": 8}
    assert run["results"][0] == {
        "ruleId": "TFM102",
        "level": "error",
        "message": {"text": "\\[x\\](1) {{0}}\nfix: mend it"},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": "my%20%C3%A9.py"}, "region": region}}],
    }
    assert run["results"][1]["level"] == "note"
    assert run["results"][1]["locations"][0]["physicalLocation"]["region"] == {"startLine": 1}


def test_an_annotation_on_a_notebook_points_at_the_line_of_its_json(project, cli):
    program = project({"main.ipynb": forms.notebook(["a = 1", "%%time\n" + forms.PROGRAM])})
    first = cli(program.root, "check", "--output-format", "github").out.splitlines()[0]
    line = int(re.search(r",line=(\d+)::cell 3, line 2: ", first)[1])
    assert "import tensorflow as tf" in program.read("main.ipynb").splitlines()[line - 1]


def test_statistics_size_the_migration(project, cli):
    layers = forms.PROGRAM + "tf.layers.dense(x, 1)\n"
    program = project({"a.py": forms.PROGRAM, "b.py": layers, "old.py": "x = (\n"})
    figures = json.loads(cli(program.root, "check", "--statistics", "--output-format", "json").out)
    counts = {rule["code"]: (rule["findings"], rule["automatic"], rule["needs_person"]) for rule in figures["rules"]}
    assert (counts["TFM201"], counts["TFM001"]) == ((2, 2, 0), (1, 0, 1))
    assert figures["needs_person"] == {"old.py": {"TFM001": 1}}
    assert (figures["files_checked"], figures["files_changed"], figures["packages"]) == (3, 2, ["tf-keras"])
    tables = cli(program.root, "check", "--statistics")
    assert re.search(r"^TFM201 tf1-import +2 +2 +0$.*^old.py +1  TFM001$.*tf-keras$", tables.out, re.M | re.S)
    assert (tables.status, program.read("b.py")) == (1, layers)


def test_the_diff_brings_new_support_files_and_names_the_packages(project, cli):
    program = project(forms.PROGRAM + "tf.layers.dense(x, tf.contrib.training.HParams(units=1).units)\n")
    planned = program.plan().changes
    result = cli(program.root, "fix")
    subprocess.run(["git", "apply"], cwd=program.root, input=result.raw, check=True)
    assert any(change.before is None for change in planned)
    assert all(change.path.read_bytes() == change.after for change in planned)
    assert "pip install tf-keras" in result.err


def test_a_diff_of_files_elsewhere_says_where_it_applies(project, cli, tmp_path):
    program = project(forms.PROGRAM)
    result = cli(tmp_path, "fix", program.root)
    assert result.out.startswith("--- a/main.py\n")
    assert f"start from {program.root}" in result.err


def test_fix_says_where_results_will_change(project, cli, monkeypatch):
    def check(module):
        if module.source.text == "bug\n":
            yield Finding((0, 3), "a bug", Fix("mend", lambda edit: edit.replace_range(0, 3, "ok"), True))

    with_rule(monkeypatch, check)
    assert "Results will change: main.py:1:1: TFM999 a bug" in cli(project("bug\n").root, "fix", "--write").out


def test_a_note_leaves_the_exit_code_zero(project, cli, monkeypatch):
    with_rule(monkeypatch, lambda module: [Finding((0, 1), "by the way", note=True)])
    result = cli(project("a\n").root, "check")
    assert (result.status, "by the way" in result.out) == (0, True)


def test_a_bug_in_a_rule_costs_one_file_and_is_called_ours(project, cli, monkeypatch):
    with_rule(monkeypatch, lambda module: [][0] if module.path.name == "a.py" else [])
    monkeypatch.delenv(DEBUG_VARIABLE)
    program = project({"a.py": forms.PROGRAM, "b.py": forms.PROGRAM})
    result = cli(program.root, "fix", "--write")
    assert result.status == 2
    assert re.search(r"a.py: TFM002 rule TFM999 failed.*a bug in tf2migrate", result.out, re.S)
    assert "Traceback" not in result.out + result.err
    assert program.read("a.py") == forms.PROGRAM != program.read("b.py")


@pytest.mark.parametrize("failing", range(4))
def test_a_failed_write_lists_the_files_and_a_rerun_gives_the_same_result(project, cli, monkeypatch, failing):
    files = {
        "a.py": "import tensorflow as tf\n\ndef size(x):\n    return tf.nn.dropout(x, 0.9).shape[0].value\n",
        "main.py": "import a, z\n" + forms.PROGRAM,
        "z.py": "import tensorflow as tf\n\nsizes = tf.contrib.training.HParams(units=1)\n",
    }
    program = project(files)
    planned = program.plan().changes
    stop = planned[-1 - failing].path
    replace = os.replace

    def full_disk(draft, path):
        if path == stop:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        replace(draft, path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", full_disk)
        result = cli(program.root, "fix", "--write")
    assert result.status == 2
    assert f"not written: {stop.relative_to(program.root)} (No space left on device)" in result.err
    written = [str(change.path.relative_to(program.root)) for change in planned[: -1 - failing]]
    assert re.findall(r"^  written: (.*)", result.err, re.M) == written
    assert cli(program.root, "fix", "--write").status == 0
    assert {change.path: change.path.read_bytes() for change in planned} == {path: after for path, _, after in planned}
