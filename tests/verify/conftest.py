import json
import os
import time
from pathlib import Path

import pytest

from tests.projects import warm_tf1, warm_tf2
from tf2migrate import cli
from tf2migrate.verify import process


@pytest.fixture
def warm(monkeypatch):
    """Sends verify's child processes to the fork servers. Real processes are tested in test_processes.py."""

    def run(argv, cwd, env, timeout, watch=None):
        copy = Path(env["TMPDIR"]).with_name("project")
        plan = json.loads(Path(argv[-1]).read_text()) if argv[-1].endswith("plan.json") else {}
        texts = [path.read_bytes() for path in copy.rglob("*") if path.suffix in (".py", ".ipynb")]
        legacy_keras = bool(plan.get("as_compat_v1")) or any(b"TF_USE_LEGACY_KERAS" in text for text in texts)
        server = warm_tf1() if argv[0] == os.environ.get("TF2MIGRATE_TF1_PYTHON") else warm_tf2(legacy_keras)
        start = time.monotonic()
        done = server.run(cwd, *argv[1:])
        return process.Finished(done.returncode, done.stdout, done.stderr, time.monotonic() - start)

    monkeypatch.setattr(process, "run", run)


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs tf2migrate in a project, in this process. Returns its exit code, output and errors."""

    def run(project, *argv, cwd="."):
        monkeypatch.chdir(project.root / cwd)
        capsys.readouterr()
        status = cli.main(list(map(str, argv)))
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def verify(command):
    """Returns verify's JSON, having checked that the exit code goes with the verdict."""

    def run(project, *argv, cwd="."):
        status, output, errors = command(project, "verify", "--output-format", "json", *argv, cwd=cwd)
        assert output, errors
        result = json.loads(output)
        assert status == {"passed": 0, "same": 0, "not run": 2}.get(result["verdict"], 1)
        return result

    return run


@pytest.fixture(params=["compat.v1", pytest.param("tf1", marks=pytest.mark.tf1)])
def reference(request):
    """The options that choose what runs the original."""
    return ["--compare"] if request.param == "compat.v1" else ["--tf1-python", os.environ["TF2MIGRATE_TF1_PYTHON"]]


@pytest.fixture
def compare(project, verify, warm):
    """Compares two texts of main.py."""

    def run(original, migrated, *options):
        return verify(project(migrated), "--original", project(original).root, *options, "main.py")

    return run
