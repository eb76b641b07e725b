"""Options, `[tool.tf2migrate]`, and the commands that describe rules."""

import pytest

from tf2migrate import __version__
from tf2migrate.cli import main

TF1 = "import tensorflow as tf\nx = tf.placeholder('float32')\n"


@pytest.fixture
def run(project, monkeypatch, capsys):
    def run(*argv, settings="", files=None):
        config = f"[tool.tf2migrate]\n{settings}\n" if isinstance(settings, str) else settings
        monkeypatch.chdir(project({"src/main.py": TF1, "pyproject.toml": config, **(files or {})}).root)
        status = main(argv)
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run


@pytest.mark.parametrize(
    ("argv", "settings", "codes"),
    [
        ([], "", ["TFM201", "TFM202"]),
        (["--select", "tf1-import"], "", ["TFM201"]),
        (["--select", "tfm2", "--ignore", "TFM201,TFM102"], "", ["TFM202"]),
        (["src/main.py"], 'ignore = ["TFM202"]', ["TFM201"]),
        (["--ignore", "TFM201"], 'ignore = ["TFM202"]', []),
        (["--select", "TFM202"], 'select = ["TFM201"]', ["TFM202"]),
        (["src/main.py"], 'exclude = ["src/"]', []),
        ([], b'\xef\xbb\xbf[tool.tf2migrate]\r\nselect = ["TFM201"]\r\n', ["TFM201"]),
    ],
)
def test_rule_selection(run, argv, settings, codes):
    status, printed = run("check", "--output-format=json", *argv, settings=settings)
    assert [code for code in ("TFM201", "TFM202") if f'"{code}"' in printed] == codes
    assert status == bool(codes)


@pytest.mark.parametrize(
    ("argv", "settings", "message"),
    [
        (["check", "--select", "tf1-improt"], "", "did you mean 'tf1-import'?"),
        (["explain", "TF202"], "", "unknown rule 'TF202'; did you mean 'TFM202'"),
        (["check"], "target_version = '2.15'", "did you mean 'target-version'?"),
        (["check"], "target-version = 2.15", 'must be "2.15" or "2.22", not 2.15'),
        (["check"], "select = 'TFM201'", "must be a list of strings"),
        (["check"], "timeout = 0", "must be a positive number"),
        (["check"], "select = [", "can't be read as TOML"),
        (["check"], "[tool.tf2migrate]".encode("utf-16"), "is not UTF-8"),
        (["check", "nowhere"], "", "nowhere"),
    ],
)
def test_mistake_exits_2_and_says_what_is_wrong(run, argv, settings, message):
    status, printed = run(*argv, settings=settings)
    assert status == 2
    assert message in printed


def test_rules_and_explain(run):
    assert "TFM201  tf1-import" in run("rules")[1]
    assert run("explain", "tf1-import") == run("explain", "tfm201")
    assert run("explain", "TFM001")[1].startswith("# TFM001 unreadable-file")


def test_version(project):
    assert project({}).cli("--version").stdout == f"tf2migrate {__version__}\n"
