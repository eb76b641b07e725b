import os
import subprocess

import pytest

from tf2migrate.errors import UsageError
from tf2migrate.source.discover import discover, project_files


def make(root, *empty, **contents):
    for name, text in (dict.fromkeys(empty, "") | contents).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def found(root, *named, exclude=()):
    return [str(path.relative_to(root)) for path in discover([root / name for name in named or ["."]], root, exclude)]


def test_ignores_what_git_ignores(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    folders = ["", "build/", "src/", "src/build/", "src/deep/", "data/", "data/keep/", "out/"]
    make(tmp_path, *(folder + name for folder in folders for name in ("a.py", "gen_b.py", "top.py", "local.py")))
    ignores = {
        ".gitignore": "# note\r\nbuild/\r\n/top.py\r\ngen_*\r\ndata/*\r\n!data/keep\r\nout\r\n!out/a.py\r\n!\r\n",
        "src/.gitignore": "!gen_b.py\n/a.py\n",
        ".git/info/exclude": "local.py\n",
    }
    make(tmp_path, **ignores)
    listed = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard", "*.py"], cwd=tmp_path, text=True)
    assert sorted(found(tmp_path)) == listed.split()
    assert sorted(found(tmp_path, "src")) == [name for name in listed.split() if name.startswith("src/")]


def test_what_is_named_is_taken_although_git_ignores_it(tmp_path):
    make(tmp_path, "build/a.py", "gen.py", "train", **{".gitignore": "build/\ngen.py\n"})
    assert found(tmp_path) == []
    assert found(tmp_path, "build", "gen.py", "train") == ["build/a.py", "gen.py", "train"]


def test_exclude_and_the_support_folder_hold_for_named_files_too(tmp_path):
    names = ["main.py", "old/deep/a.py", "x_test.py", "tf1_support/rnn.py"]
    make(tmp_path, *names)
    assert found(tmp_path, exclude=["old", "*_test.py"]) == ["main.py"]
    assert found(tmp_path, *names, exclude=["./old/", str(tmp_path / "x_test.py")]) == ["main.py"]


def test_patterns_do_not_match_the_folders_above_the_project(tmp_path):
    make(tmp_path, "old/project/main.py")
    assert found(tmp_path / "old/project", exclude=["old", "project"]) == ["main.py"]


def test_skips_environments_and_copies_made_by_tools(tmp_path):
    make(tmp_path, "a/pyvenv.cfg", "b/conda-meta/history", "c/bin/activate_this.py", "env/main.py", "book.ipynb")
    make(tmp_path, "a/x.py", "b/x.py", "c/x.py", ".ipynb_checkpoints/book.ipynb", "._main.py")
    os.mkfifo(tmp_path / "pipe.py")
    assert found(tmp_path) == ["book.ipynb", "env/main.py"]


def test_each_file_is_found_once_and_no_link_leads_out(tmp_path, capsys):
    root = tmp_path / "project"
    make(tmp_path, "project/a.py", "outside/b.py")
    os.link(root / "a.py", root / "hard.py")
    for name, target in {"soft.py": "a.py", "out.py": "../outside/b.py", "out": "../outside", "loop": "."}.items():
        (root / name).symlink_to(target)
    assert found(root) == ["a.py"]
    assert found(root, "soft.py", "out.py", "hard.py", ".") == ["a.py"]
    assert "a link that leaves the project" in capsys.readouterr().err
    assert project_files(root) == [root / "a.py", root / "hard.py"]


def test_a_missing_path_is_an_error(tmp_path):
    with pytest.raises(UsageError, match="absent"):
        found(tmp_path, "absent.py")
