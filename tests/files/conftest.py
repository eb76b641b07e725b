import gc
from typing import NamedTuple

import pytest

from tf2migrate.cli import main


class Result(NamedTuple):
    status: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode()


@pytest.fixture
def cli(monkeypatch, capfdbinary):
    """Runs the command line in this process, from a folder."""
    thresholds = gc.get_threshold()

    def run(folder, *argv):
        monkeypatch.chdir(folder)
        capfdbinary.readouterr()
        status = main([str(word) for word in argv])
        out, err = capfdbinary.readouterr()
        return Result(status, out, err.decode())

    yield run
    gc.set_threshold(*thresholds)
