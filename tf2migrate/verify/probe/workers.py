"""Worker processes that fill one `multiprocessing.Queue` are heard in turn, not as they win a race."""

import collections
import multiprocessing.process
import multiprocessing.queues
import os
import random
import sys
import time
from typing import Any, Callable, Dict, List

from . import hooks, stack
from .draws import hash_of

SECONDS_OF_PATIENCE = 3.0
_TAG = "from a worker of tf2migrate's count"


def install() -> None:
    workers = _Workers()
    module: Any = multiprocessing.process
    process = getattr(module, "BaseProcess", None) or module.Process
    hooks.wrap(process, "start", workers.start)
    hooks.wrap(process, "_bootstrap", workers.begin)
    hooks.wrap(multiprocessing.queues.Queue, "put", workers.put)
    hooks.wrap(multiprocessing.queues.Queue, "get", _get)
    hooks.wrap(multiprocessing.queues.Queue, "empty", lambda empty, queue: not _held(queue) and empty(queue))
    hooks.wrap(multiprocessing.queues.Queue, "qsize", lambda qsize, queue: _held(queue) + qsize(queue))


class _Turns:
    def __init__(self) -> None:
        self.reader = os.getpid()
        self.order: List[int] = []  # the workers, the next one first
        self.waiting: Dict[int, Any] = collections.defaultdict(collections.deque)


class _Workers:
    def __init__(self) -> None:
        self._started = 0
        self._is_worker = False

    def start(self, start: Callable[[Any], None], process: Any) -> None:
        self._started += 1
        if not self._is_worker and stack.Caller().is_direct():
            given = list(process._args) + list(process._kwargs.values()) + list(vars(process).values())
            given += list(getattr(getattr(process._target, "__self__", None), "__dict__", {}).values())
            for queue in {each for each in given if isinstance(each, multiprocessing.queues.Queue)}:
                vars(queue).setdefault("turns", _Turns()).order.append(self._started)
        start(process)

    def begin(self, bootstrap: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """In the new process, which Python 3 has seeded by chance."""
        self._is_worker = True
        random.seed(hash_of("worker", self._started))
        return bootstrap(*args, **kwargs)

    def put(self, put: Callable[..., None], queue: Any, obj: Any, *args: Any, **kwargs: Any) -> None:
        is_tagged = self._is_worker and hasattr(queue, "turns")
        put(queue, {_TAG: (self._started, obj)} if is_tagged else obj, *args, **kwargs)


def _held(queue: Any) -> int:
    turns = getattr(queue, "turns", None)
    return sum(map(len, turns.waiting.values())) if turns and turns.reader == os.getpid() else 0


def _untagged(item: Any) -> Any:
    return item[_TAG] if type(item) is dict and _TAG in item else (None, item)


def _get(get: Callable[..., Any], queue: Any, block: bool = True, timeout: Any = None) -> Any:
    turns = getattr(queue, "turns", None)
    if turns is None or turns.reader != os.getpid():
        return _untagged(get(queue, block, timeout))[1]
    deadline = time.time() + SECONDS_OF_PATIENCE
    while turns.order and not turns.waiting[turns.order[0]]:
        if not _held(queue):
            worker, item = _untagged(get(queue, block, timeout))
            deadline = time.time() + SECONDS_OF_PATIENCE
        elif time.time() > deadline:
            # This worker has ended, or has nothing to do. From now on, first come is first served.
            turns.order = []
            break
        else:
            try:
                worker, item = _untagged(get(queue, True, 0.1))
            except (sys.modules.get("Queue") or sys.modules["queue"]).Empty:
                continue
        if worker is None:
            return item
        turns.waiting[worker].append(item)
    if turns.order:
        turns.order.append(turns.order.pop(0))
        return turns.waiting[turns.order[-1]].popleft()
    held = [items for _, items in sorted(turns.waiting.items()) if items]
    return held[0].popleft() if held else _untagged(get(queue, block, timeout))[1]
