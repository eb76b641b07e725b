"""Injects each fault at each step of saving."""

import errno
import os
import resource
import signal
import stat
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest

from tf2migrate.run.save import save


class Change(NamedTuple):
    path: Path
    before: bytes | None
    after: bytes


def changes_in(root):
    """What `fix` would plan now: a support file and three scripts, less those that are done."""
    wanted = {"tf1_support/helper.py": b"helper\n", "a.py": b"new a\n", "b.py": b"new b\n" * 9000, "c.py": b"new c\n"}
    planned = [Change(root / name, content(root / name), after) for name, after in wanted.items()]
    return [change for change in planned if change.before != change.after]


def content(path):
    return path.read_bytes() if path.exists() else None


def project_in(root):
    root.mkdir(exist_ok=True)
    for name in "abc":
        (root / f"{name}.py").write_text(f"old {name}\n")
    return changes_in(root)


def names_in(root):
    return sorted(str(path.relative_to(root)) for path in root.rglob("*") if path.is_file())


def fail_at(patch, step, fault):
    """Calls `fault` just before, or just after, one of the calls that reach the disk."""
    steps = count()

    def guarded(real):
        def call(*args, **kwargs):
            if next(steps) == step:
                fault()
            result = real(*args, **kwargs)
            if fault is not disk_error and next(steps) == step:
                fault()
            return result

        return call

    for name in ("chmod", "fsync", "replace"):
        patch.setattr(os, name, guarded(getattr(os, name)))


def disk_error():
    raise OSError(errno.EIO, os.strerror(errno.EIO))


def control_c():
    raise KeyboardInterrupt


def in_child(action):
    child = os.fork()
    if child == 0:
        try:
            os._exit(action())
        finally:
            os._exit(99)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def assert_a_rerun_completes(root, changes):
    assert all(content(change.path) in (change.before, change.after) for change in changes)
    assert not save(changes_in(root), root).not_written
    assert all(content(change.path) == change.after for change in changes)
    assert names_in(root) == ["a.py", "b.py", "c.py", "tf1_support/helper.py"]


@pytest.mark.parametrize(("fault", "steps"), [(disk_error, 11), (control_c, 22)])
def test_a_failure_at_any_step_is_reported_truly(tmp_path, fault, steps):
    for step in range(steps):
        root = tmp_path / str(step)
        changes = project_in(root)
        with pytest.MonkeyPatch.context() as patch:
            fail_at(patch, step, fault)
            outcome = save(changes, root)
        assert outcome.interrupted or "Input/output error" in outcome.not_written.values()
        assert outcome.written == [change.path for change in changes if content(change.path) == change.after]
        assert {*outcome.not_written} == {change.path for change in changes} - {*outcome.written}
        assert not list(root.rglob("*.tmp"))
        assert_a_rerun_completes(root, changes)


@pytest.mark.parametrize("step", range(22))
def test_a_kill_at_any_step_leaves_whole_files(tmp_path, monkeypatch, step):
    changes = project_in(tmp_path)

    def killed():
        fail_at(monkeypatch, step, lambda: os.kill(os.getpid(), signal.SIGKILL))
        save(changes, tmp_path)

    assert in_child(killed) == -signal.SIGKILL
    assert_a_rerun_completes(tmp_path, changes)


def test_running_out_of_room_in_the_middle_of_a_write_changes_nothing(tmp_path):
    changes = project_in(tmp_path)

    def cramped():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        outcome = save(changes, tmp_path)
        return len(outcome.not_written) if outcome.not_written[tmp_path / "b.py"] == "File too large" else 0

    assert in_child(cramped) == 4
    assert changes_in(tmp_path) == changes
    assert sorted(os.listdir(tmp_path)) == ["a.py", "b.py", "c.py"]


@pytest.mark.parametrize("step", range(20))
def test_an_edit_made_meanwhile_is_kept(tmp_path, monkeypatch, step):
    changes = project_in(tmp_path)
    fail_at(monkeypatch, step, lambda: (tmp_path / "c.py").write_text("newer\n"))
    outcome = save(changes, tmp_path)
    assert (tmp_path / "c.py").read_text() == "newer\n"
    assert "changed it" in outcome.not_written[tmp_path / "c.py"]


def test_a_file_deleted_or_created_meanwhile_stays_so(tmp_path):
    (tmp_path / "new.py").write_text("theirs")
    for change in (Change(tmp_path / "gone.py", b"old", b"ours"), Change(tmp_path / "new.py", None, b"ours")):
        assert save([change], tmp_path).written == []
    assert names_in(tmp_path) == ["new.py"]
    assert (tmp_path / "new.py").read_text() == "theirs"


def test_a_read_only_file_is_passed_over_and_modes_stay(tmp_path):
    changes = project_in(tmp_path)
    modes = {"a.py": 0o444, "b.py": 0o750, "c.py": 0o600}
    for name, mode in modes.items():
        (tmp_path / name).chmod(mode)
        os.utime(tmp_path / name, (0, 0))
    assert save(changes, tmp_path).not_written == {tmp_path / "a.py": "it is read-only"}
    assert changes_in(tmp_path) == changes[1:2]
    assert {name: stat.S_IMODE((tmp_path / name).stat().st_mode) for name in modes} == modes
    assert (tmp_path / "b.py").stat().st_mtime > 0  # or Python would trust a stale .pyc


def test_a_tree_that_is_read_only_throughout_is_saved_only_by_root(tmp_path):
    changes = project_in(tmp_path)
    for path in tmp_path.iterdir():
        path.chmod(0o444)
    tmp_path.chmod(0o555)
    save(changes, tmp_path)
    tmp_path.chmod(0o755)
    assert changes_in(tmp_path) == ([] if os.geteuid() == 0 else changes)
    assert stat.S_IMODE((tmp_path / "a.py").stat().st_mode) == 0o444


def test_hard_links_inside_the_project_follow_and_those_outside_do_not(tmp_path):
    root = tmp_path / "project"
    changes = project_in(root)
    os.link(root / "a.py", root / "twin.py")
    os.link(root / "a.py", tmp_path / "cache.py")
    save(changes, root)
    assert (root / "twin.py").samefile(root / "a.py")
    assert (root / "twin.py").read_text() == "new a\n"
    assert (tmp_path / "cache.py").read_text() == "old a\n"


def test_nothing_is_written_through_a_link_that_leaves_the_project(tmp_path):
    root = tmp_path / "project"
    changes = project_in(root)
    (tmp_path / "outside").mkdir()
    (root / "tf1_support").symlink_to("../outside")
    assert save(changes, root).written == []
    assert names_in(tmp_path / "outside") == []
