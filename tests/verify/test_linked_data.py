import shutil
import subprocess

import pytest

from tf2migrate.verify import copying

WRITES = "open('data/log.txt', 'w').write(open('data/set/rows.txt').read())"


@pytest.mark.parametrize(
    ("settings", "options", "is_linked"),
    [("", [], False), ("", ["--link", "data/"], True), ("link = ['data', 'data/set']", [], True)],
)
def test_only_a_linked_folder_can_be_written_to(project, verify, settings, options, is_linked):
    p = project({"main.py": WRITES, "data/set/rows.txt": "1", "pyproject.toml": f"[tool.tf2migrate]\n{settings}"})
    assert verify(p, *options, "main.py")["verdict"] == "passed"
    assert (p.root / "data/log.txt").exists() == is_linked
    assert p.read("data/set/rows.txt") == "1"


def test_code_in_a_linked_folder_is_fixed_in_the_copy_only(project, verify):
    old = "def rows():\n    print 'reading'\n    return open('data/set/rows.txt').read()\n"
    main = "from data.set import load\nassert load.rows() == '1'"
    p = project({"main.py": main, "data/set/load.py": old, "data/set/rows.txt": "1"})
    assert verify(p, "--link", "data", "main.py")["verdict"] == "passed"
    assert p.read("data/set/load.py") == old


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_revision_is_not_written_into_a_linked_folder(project, verify, warm):
    p = project({"main.py": "pass", "data/rows.txt": "old"})
    for words in ("init", "add .", "-c user.name=test -c user.email=test@example.com commit -m All"):
        subprocess.run(["git", *words.split()], cwd=p.root, check=True, capture_output=True)
    p.write("data/rows.txt", "new")
    p.write("data/added.txt", "added")
    subprocess.run(["git", "add", "."], cwd=p.root, check=True)
    verify(p, "--compare", "--original", "HEAD", "--link", "data", "main.py")
    assert (p.read("data/rows.txt"), p.read("data/added.txt")) == ("new", "added")


@pytest.mark.parametrize(
    ("folder", "message"), [("date", "there is no"), (".", "inside the project"), ("src", "which is linked")]
)
def test_what_cannot_be_linked(project, command, folder, message):
    status, _, errors = command(
        project({"src/main.py": "", "setup.cfg": ""}), "verify", "--link", folder, "src/main.py"
    )
    assert status == 2
    assert message in errors


def test_a_large_copy_is_announced(project, command, monkeypatch):
    monkeypatch.setattr(copying, "_LARGE_PROJECT", 2_000_000)
    p = project({"main.py": "", "lib/a.py": "", "lib/images/x/1": bytes(2_000_000), "weights.h5": bytes(1_000_000)})
    status, _, errors = command(p, "verify", "main.py")
    assert status == 0
    assert "The largest: lib/images (2 MB), weights.h5 (1 MB). `--link lib/images`" in errors
    assert command(p, "verify", "--link", "lib/images", "main.py")[2] == ""


def test_a_copy_that_cannot_fit_is_not_begun(project, command):
    p = project({"main.py": "", "data/huge": ""})
    with (p.root / "data/huge").open("wb") as file:
        file.truncate(2 * shutil.disk_usage(p.root).total)  # sparse
    status, _, errors = command(p, "verify", "main.py")
    assert status == 2
    assert "free. The largest: data (" in errors
    assert command(p, "verify", "--link", "data", "main.py")[0] == 0
    (p.root / "data/huge").unlink()
