"""Running one job over many files, in worker processes where those pay."""

from __future__ import annotations

import os
import signal
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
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
    sizes = {path: path.stat().st_size if path.is_file() else 0 for path in paths}
    workers = min(_cores(), _MOST_WORKERS, len(paths), sum(sizes.values()) // _BYTES_PER_WORKER)
    if workers > 1 and sys.platform == "linux":
        done = _in_workers(job, _shares(sizes, workers), progress)
        return [done[path] for path in paths]
    results = []
    for path in paths:
        results.append(job(path))
        if progress:
            progress(len(results), len(paths))
    return results


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1


def _shares(sizes: dict[Path, int], count: int) -> list[list[Path]]:
    """Of about equal size. A folder's files mostly import each other, so each worker that gets some would read all."""
    shares: list[list[Path]] = [[] for _ in range(count)]
    loads = [0] * count
    most = sum(sizes.values()) * 5 // (4 * count)
    for size, folder in sorted(_folders(list(sizes), sizes, most), key=lambda each: -each[0]):
        lightest = loads.index(min(loads))
        shares[lightest] += folder
        loads[lightest] += size
    return [sorted(share, key=str) for share in shares]


def _folders(paths: list[Path], sizes: dict[Path, int], most: int, depth: int = 0) -> Iterator[tuple[int, list[Path]]]:
    """The largest folders that hold at most so many bytes, and the files outside them."""
    size = sum(map(sizes.__getitem__, paths))
    if size <= most or len(paths) == 1:
        yield size, paths
        return
    inner = defaultdict(list)
    for path in paths:
        inner[path.parts[: depth + 1]].append(path)
    for each in inner.values():
        yield from _folders(each, sizes, most, depth + 1)


def _in_workers(job: Callable[[Path], T], shares: list[list[Path]], progress: Progress | None) -> dict[Path, T]:
    from concurrent.futures import ProcessPoolExecutor, as_completed
    from multiprocessing import get_context

    global _job
    _job = job
    # A pool each, so that a share stays with the process that has already parsed its modules.
    pools = [ProcessPoolExecutor(1, get_context("fork"), _start_worker) for _ in shares]
    try:
        futures = {path: pool.submit(_run, path) for pool, share in zip(pools, shares, strict=True) for path in share}
        for done, _ in enumerate(as_completed(futures.values()), 1):
            if progress:
                progress(done, len(futures))
        return {path: future.result() for path, future in futures.items()}
    finally:
        for pool in pools:
            pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _run(path: Path) -> Any:
    return _job(path)
