"""Building and keeping the `--tf1` environments. Channels here are local; test_walkthrough.py builds a real one."""

import json
import os
import platform
import signal
import socket
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tf2migrate.verify.interpreter import NotRun
from tf2migrate.verify.reference import build, store
from tf2migrate.verify.reference.channels import channels
from tf2migrate.verify.reference.recipe import Package, Recipe

RECIPE = Recipe("3.7", ())


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("CONDA", "MAMBA", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv(store.FOLDER_VARIABLE, str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    return tmp_path


@pytest.fixture
def server(monkeypatch):
    """A port of our own as the only channel. It refuses connections until it is told to listen."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        monkeypatch.setenv("CONDA_CHANNELS", f"http://me:secret@127.0.0.1:{port.getsockname()[1]}/forge")
        yield port


def empty_environment(folder):
    store.python_in(folder).parent.mkdir(exist_ok=True)
    store.python_in(folder).touch()
    return store.Built("3.7", {"tensorflow": "1.15.5"}, [])


def test_the_users_channel_is_the_one_asked(project, verify, home):
    (home / "mirror/forge/noarch").mkdir(parents=True)
    (home / "mirror/forge/noarch/repodata.json").write_text('{"packages": {}}')
    (home / ".condarc").write_text(f"channel_alias: {(home / 'mirror').as_uri()}\nchannels: [forge]")
    result = verify(project("pass"), "--tf1", "main.py")
    assert result["verdict"] == "not run"
    assert f"Python 3.7 can't be installed from {(home / 'mirror/forge').as_uri()}" in result["reason"]
    assert store.entries() == []


@pytest.mark.parametrize(
    ("settings", "names"),
    [
        ("channels: [defaults]", ["conda-forge"]),
        ("channels: [a, nodefaults]", ["a"]),
        ("channels: [defaults]\ndefault_channels: [file:///main]", ["file:///main"]),
        ("custom_channels: {conda-forge: 'file:///mirror/'}", ["file:///mirror/conda-forge"]),
        ("mirrored_channels: {conda-forge: ['file:///mirror']}", ["file:///mirror"]),
    ],
)
def test_conda_settings(home, settings, names):
    (home / ".condarc").write_text(settings)
    assert channels().addresses(None) == names


def test_no_network(project, verify, server):
    reason = verify(project("pass"), "--tf1", "main.py")["reason"]
    assert "no network" in reason
    assert "--compare" in reason
    assert "secret" not in reason


def test_a_platform_without_a_build(project, verify, server, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    reason = verify(project("pass"), "--tf1", "main.py")["reason"]
    assert "no build" in reason
    assert "--compare" in reason


@pytest.mark.skipif(platform.machine() != "x86_64", reason="nothing is built here")
def test_an_interrupted_build_leaves_nothing(project, server):
    server.listen()
    server.settimeout(60)
    argv = [sys.executable, "-m", "tf2migrate", "verify", "--tf1", "main.py"]
    tool = subprocess.Popen(
        argv, cwd=project("pass").root, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    with server.accept()[0]:
        assert len(store.entries()) == 1
        tool.send_signal(signal.SIGINT)
        assert tool.wait(60) == 130
    assert store.entries() == []


def test_two_runs_at_once_build_once_and_a_killed_build_is_redone():
    builds, waiting = [], Event()

    def slow_build(folder):
        builds.append(folder)
        assert waiting.wait(60)
        return empty_environment(folder)

    def run(_):
        with store.in_use(RECIPE, slow_build, waiting.set) as entry:
            return entry.folder

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run, range(2))) == builds * 2
    (builds[0] / "tf2migrate.json").unlink()
    assert [run(0)] == [entry.folder for entry in store.entries()] == builds[1:]


def test_the_cache_command_lists_and_removes_what_is_not_in_use(project):
    tool = project("pass").cli
    with store.in_use(RECIPE, empty_environment, print) as entry:
        assert entry.name in (listing := tool("cache").stdout)
        assert "Python 3.7, tensorflow 1.15.5" in listing
        kept = tool("cache", "--clear")
        assert (kept.returncode, kept.stdout) == (2, f"Kept {entry.name}: a run is using it.\n")
    assert tool("cache", "--remove", "../locks").returncode == 2
    assert tool("cache", "--remove", entry.name).returncode == 0
    assert not entry.folder.exists()


@pytest.fixture
def installer(home, monkeypatch):
    """pip for a new environment, whose index is a folder that holds alpha 1.0."""
    subprocess.run([sys.executable, "-m", "venv", home / "env"], check=True)
    with zipfile.ZipFile(home / "alpha-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("alpha-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: alpha\nVersion: 1.0\n")
        wheel.writestr("alpha-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("alpha-1.0.dist-info/RECORD", "")
    monkeypatch.setenv("PIP_FIND_LINKS", str(home))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    return lambda *packages: build.Pip(home / "env", Recipe("3.7", packages), print).install_all()


@pytest.mark.tf1
def test_what_cannot_be_installed(installer, home, server, monkeypatch):
    pip = Package("pip", ("pip",), True)
    notes = installer(pip, Package("alpha", ("alpha==0.1", "alpha<=2")), Package("beta", ("beta",)))
    assert [note.partition(". The original ")[2] for note in notes] == ["has alpha<=2 instead.", "goes without it."]
    listed = subprocess.check_output([store.python_in(home / "env"), "-m", "pip", "list", "--format=json"])
    assert {"name": "alpha", "version": "1.0"} in json.loads(listed)
    with pytest.raises(NotRun, match="pip can't install beta"):
        installer(Package("beta", ("beta",), True))

    # An index that is out of reach must not leave an environment that lacks packages.
    for name in ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"):
        monkeypatch.setenv(name, os.environ["CONDA_CHANNELS"])
    monkeypatch.setenv("PIP_NO_INDEX", "0")
    monkeypatch.setenv("PIP_RETRIES", "1")
    with pytest.raises(NotRun, match="no network"):
        installer(pip, Package("beta", ("beta",)))
