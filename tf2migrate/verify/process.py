"""Runs a command so that nothing it starts outlives it, and keeps the end of what it prints."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

_KEPT_BYTES = 200_000
_SECONDS_TO_DRAIN = 2


class Finished(NamedTuple):
    status: int | None  # None: it was stopped at the time limit
    output: str
    errors: str
    seconds: float


def run(
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    watch: Callable[[bytes], None] | None = None,
) -> Finished:
    """`watch` gets the standard output as it comes."""
    start = time.monotonic()
    pipe = subprocess.PIPE
    child = subprocess.Popen(
        argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
    )
    try:
        assert child.stdout and child.stderr
        tails = _Tail(child.stdout, watch), _Tail(child.stderr, None)
        status = child.wait(timeout)
    except subprocess.TimeoutExpired:
        status = None
    finally:
        _kill_group(child)
    seconds = time.monotonic() - start
    return Finished(status, tails[0].text(), tails[1].text(), seconds)


def echo(chunk: bytes) -> None:
    sys.stdout.buffer.write(chunk)
    sys.stdout.flush()


@contextlib.contextmanager
def interrupted_by_termination() -> Iterator[None]:
    """A child is in a session of its own, so whatever ends us must go through the clean-up that Ctrl-C does."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _kill_group(child: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], capture_output=True, check=False)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()


class _Tail(threading.Thread):
    def __init__(self, pipe: IO[bytes], watch: Callable[[bytes], None] | None) -> None:
        super().__init__(daemon=True)
        self._pipe, self._watch = pipe, watch
        self._kept = b""
        self.start()

    def run(self) -> None:
        with self._pipe:
            while chunk := self._pipe.read(65536):
                self._kept = (self._kept + chunk)[-_KEPT_BYTES:]
                if self._watch:
                    with contextlib.suppress(OSError):
                        self._watch(chunk)

    def text(self) -> str:
        # A daemon that left the process group may hold the pipe open for ever.
        self.join(_SECONDS_TO_DRAIN)
        return self._kept.decode(errors="replace")
