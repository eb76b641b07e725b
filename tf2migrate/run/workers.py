"""Running one job over many files, in worker processes where those pay."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
Progress = Callable[[int, int], None]  # files done, files in all

# Less than this is done before a second process has earned its start and its own reading of the project.
_BYTES_PER_WORKER = 300_000
# Each holds up to 150 MB of trees.
_MOST_WORKERS = 3
_job: Callable[[Path], Any]


def map_files(job: Callable[[Path], T], paths: Sequence[Path], progress: Progress | None = None) -> list[T]:
    """Results in the order of `paths`. Forked workers inherit the job, so it need not be picklable."""
    sizes = [path.stat().st_size if path.is_file() else 0 for path in paths]
    workers = min(_cores(), _MOST_WORKERS, len(paths), sum(sizes) // _BYTES_PER_WORKER)
    if workers > 1 and sys.platform == "linux":
        return _in_workers(job, _shares(paths, sizes, workers), progress)
    results = []
    for path in paths:
        results.append(job(path))
        if progress:
            progress(len(results), len(paths))
    return results


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1


def _shares(paths: Sequence[Path], sizes: list[int], count: int) -> list[list[Path]]:
    """Runs of neighbouring files, which mostly import each other, of about equal size."""
    shares: list[list[Path]] = [[] for _ in range(count)]
    done, total = 0, sum(sizes) + 1
    for path, size in zip(paths, sizes, strict=True):
        shares[(done + size // 2) * count // total].append(path)
        done += size
    return shares


def _in_workers(job: Callable[[Path], T], shares: list[list[Path]], progress: Progress | None) -> list[T]:
    from concurrent.futures import ProcessPoolExecutor, as_completed
    from multiprocessing import get_context

    global _job
    _job = job
    # A pool each, so that a share stays with the process that has already parsed its modules.
    pools = [ProcessPoolExecutor(1, get_context("fork"), _start_worker) for _ in shares]
    try:
        futures = [pool.submit(_run, path) for pool, share in zip(pools, shares, strict=True) for path in share]
        for done, _ in enumerate(as_completed(futures), 1):
            if progress:
                progress(done, len(futures))
        return [future.result() for future in futures]
    finally:
        for pool in pools:
            pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _run(path: Path) -> Any:
    return _job(path)
