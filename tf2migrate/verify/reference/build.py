"""Builds an environment: Python from conda, and the packages with that Python's own pip."""

import json
import os
import platform
import re
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from packaging.utils import canonicalize_name

from tf2migrate.report.terminal import activity
from tf2migrate.verify import process
from tf2migrate.verify.distributions import KNOWN
from tf2migrate.verify.interpreter import NotRun
from tf2migrate.verify.reference import store
from tf2migrate.verify.reference.channels import channels
from tf2migrate.verify.reference.recipe import Package, Recipe

_INSTEAD = "Use --compare, which needs no TensorFlow 1, or name an environment of your own with --tf1-python."
_SECONDS_FOR_A_STEP = 3600
_BYTES_NEEDED = 2_500_000_000
_LINES_QUOTED = 6
_NO_NETWORK = re.compile(
    r"error sending request|NewConnectionError|ConnectTimeoutError|ReadTimeoutError|ProxyError|SSLError"
    r"|ProtocolError|too many 5\d\d error|HTTP error 5\d\d"
)
# These would send the packages elsewhere, or let pip take others for them.
_NOT_PASSED = ("PYTHONPATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "PIP_TARGET", "PIP_PYTHON", "PIP_ROOT")
# Building these from source would take a compiler, and minutes.
_COMPILED = ",".join(["grpcio,kiwisolver,lmdb,psutil", *(name for name, known in KNOWN.items() if known.first_on_37)])


def build(recipe: Recipe, prefix: Path) -> store.Built:
    _check_machine(recipe, prefix)
    with activity(f"[1/3] Installing Python {recipe.python}") as watch, store.downloads() as downloads:
        module = f"{__package__}.conda"
        done = _run([sys.executable, "-m", module, recipe.python, str(prefix), str(downloads)], prefix, watch)
        if done.status != 0:
            raise _failure(f"Python {recipe.python} can't be installed {done.output.strip()}".strip(), done)
    with activity(f"[2/3] Installing {', '.join(each.name for each in recipe.packages)}") as watch:
        notes = Pip(prefix, recipe, watch).install_all()
    with activity("[3/3] Starting TensorFlow") as watch:
        python = str(store.python_in(prefix))
        done = _run([python, "-c", "import tensorflow"], prefix, watch)
        if done.status != 0:
            raise _failure("TensorFlow 1.15 was installed, and doesn't start on this machine", done)
        listed = json.loads(_run([python, "-m", "pip", "list", "--format=json"], prefix, lambda line: None).output)
    versions: dict[str, str] = {canonicalize_name(each["name"]): each["version"] for each in listed}
    asked = {each.name: versions[each.name] for each in recipe.packages if each.name in versions}
    return store.Built(recipe.python, asked, notes)


def _check_machine(recipe: Recipe, prefix: Path) -> None:
    system, machine = platform.system(), platform.machine()
    systems = ("Linux", "Darwin") if recipe.python == "2.7" else ("Linux", "Darwin", "Windows")
    if system not in systems or machine.lower() not in ("x86_64", "amd64"):
        raise NotRun(f"TensorFlow 1.15 has no build for Python {recipe.python} on {system} {machine}.\n{_INSTEAD}")
    if channels().settings.get("offline") is True:
        raise NotRun(f"conda is set to be offline, and this environment has not been built yet.\n{_INSTEAD}")
    if (free := shutil.disk_usage(prefix).free) < _BYTES_NEEDED:
        raise NotRun(
            f"Building TensorFlow 1.15 takes {_BYTES_NEEDED / 1e9:g} GB, and {store.cache_folder()} has "
            f"{free / 1e9:.1f} GB free. See `tf2migrate cache`, or set {store.FOLDER_VARIABLE}.\n{_INSTEAD}"
        )


class Pip:
    def __init__(self, prefix: Path, recipe: Recipe, watch: Callable[[str], None]) -> None:
        self._prefix, self._recipe, self._watch = prefix, recipe, watch
        # What the packages bring along must be of their time too.
        asked = {each.name for each in recipe.packages}
        limits = [f"{name}<={known.newest}\n" for name, known in KNOWN.items() if known.newest and name not in asked]
        self._limits = prefix / "constraints.txt"
        self._limits.write_text("".join(limits))

    def install_all(self) -> list[str]:
        """Returns what didn't go as the recipe says."""
        # pip's settings for the environment that holds tf2migrate are the user's too.
        own_settings = [path for name in ("pip.conf", "pip.ini") if (path := Path(sys.prefix, name)).is_file()]
        copies = [Path(shutil.copy(path, self._prefix)) for path in own_settings]
        packages = self._recipe.packages
        notes = [] if self._install([each.choices[0] for each in packages]).status == 0 else self._one_by_one(packages)
        for copy in copies:
            copy.unlink()
        return notes

    def _one_by_one(self, packages: Sequence[Package]) -> list[str]:
        """An old pin may have no build for this Python, and a package that can't be had may not be needed."""
        accepted = [each.choices[-1] for each in packages if each.is_required]
        if self._install(accepted).status != 0 and (done := self._install(accepted, limited=False)).status != 0:
            raise _failure(f"pip can't install {' '.join(accepted)} on Python {self._recipe.python}", done)
        notes = []
        for package in (each for each in packages if each.choices[0] not in accepted):
            others = [each for each in accepted if each not in package.choices]
            taken = next((each for each in package.choices if self._install([*others, each]).status == 0), None)
            if taken:
                accepted = [*others, taken]
            if taken != package.choices[0]:
                outcome = f"has {taken} instead" if taken else "goes without it"
                notes.append(f"{package.choices[0]} can't be installed beside TensorFlow 1.15. The original {outcome}.")
        return notes

    def _install(self, requirements: list[str], limited: bool = True) -> process.Finished:
        options = ["--prefix", str(self._prefix), "--only-binary", _COMPILED, "--progress-bar=off"]
        options += ["--no-warn-script-location", *(["--constraint", self._limits.as_uri()] if limited else [])]
        command = [str(store.python_in(self._prefix)), "-m", "pip", "install", *options, *requirements]
        done = _run(command, self._prefix, self._watch)
        if done.status != 0 and (done.status is None or re.search(_NO_NETWORK.pattern + "|Errno 28", done.errors)):
            raise _failure("pip can't get the packages", done)
        return done


def _run(command: list[str], prefix: Path, watch: Callable[[str], None]) -> process.Finished:
    is_ours = command[0] == sys.executable
    env = {name: value for name, value in os.environ.items() if is_ours or name not in _NOT_PASSED}
    if not is_ours:
        env.update(PYTHONNOUSERSITE="1", PYTHONUNBUFFERED="1", PIP_USER="0", PIP_REQUIRE_VIRTUALENV="0")
        env.update(PIP_NO_INPUT="1", PIP_DISABLE_PIP_VERSION_CHECK="1", PIP_NO_PYTHON_VERSION_WARNING="1")

    def show_last_line(chunk: bytes) -> None:
        watch(_without_secrets(chunk.decode(errors="replace").strip().rpartition("\n")[2]))

    # An installer that is ended leaves its temporary files behind.
    with tempfile.TemporaryDirectory(prefix="tf2migrate-", ignore_cleanup_errors=True) as env["TMPDIR"]:
        return process.run(command, prefix, env, _SECONDS_FOR_A_STEP, show_last_line)


def _failure(what: str, done: process.Finished) -> NotRun:
    lines = [f"| {line[:300]}" for line in done.errors.splitlines() if line.strip()][-_LINES_QUOTED:]
    cause = ": it took over an hour" if done.status is None else ""
    if done.status and done.status < 0:
        cause = f": it was ended by {signal.strsignal(-done.status)}"
    if _NO_NETWORK.search(done.errors):
        cause = ": there is no network, or the server doesn't answer"
    return NotRun(_without_secrets("\n".join([f"{what}{cause}.", *lines, _INSTEAD])))


def _without_secrets(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]+(?=@)|(?<=/t/)[\w-]+(?=/)", "***", text)
