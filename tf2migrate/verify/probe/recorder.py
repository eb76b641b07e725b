"""Writes what a program computes, step by step, and stops it when there is enough."""

import contextlib
import json
import os
import sys
import threading
import traceback
from typing import Any, Callable, Dict, Iterable, Iterator, List, Optional, Set

from . import hooks
from .draws import INITIAL, Draws, Phase
from .lockstep import Lockstep
from .sketch import sketch
from .stack import Place
from .variables import Tracked, Variables, assign_all

FILE = "events.jsonl"
KEPT_BETWEEN_UPDATES = 200
# How many steps may pass without an update, for each step asked for.
PATIENCE = 20
PATIENCE_BEFORE_TRAINING = 200
ALL_KEPT_UNTIL = 64
READ_BATCH_BYTES = 256 << 20


class Recorder:
    def __init__(
        self, folder: str, reference: Optional[str], steps: int, jitter: float, follows: bool, lockstep: Optional[str]
    ) -> None:
        self.variables = Variables(folder, reference, jitter)
        self.lockstep = Lockstep(folder, reference, lockstep, self.variables) if lockstep else None
        self.draws = Draws(folder, reference)
        self.updates = 0
        self.expects_training = False
        # In Keras or SciPy, whose own steps differ between versions, so that results are taken from their functions.
        self.in_library = 0
        self.in_update = 0
        self.in_step = 0
        self.open_tapes = 0
        self.stale: Set[Tracked] = set()  # session variables written since they were last read
        self.pending: Optional[Dict[str, Any]] = None  # an eager update that more assignments may still join
        self.terms: List[Any] = []  # of the loss of the update in progress
        self._limit = steps
        # One run of a Session can become several calls and reads, so the second program is given longer.
        self._allowance = 5 if follows else 1
        self._idle = 0
        self._shuffles = False
        self._busy = False
        self._owner = os.getpid(), threading.current_thread()
        self._file = open(os.path.join(folder, FILE), "w")  # noqa: SIM115

    def when_imported(self, name: str, install: Callable[[Any], None]) -> None:
        def install_as_our_own_work(module: Any) -> None:
            with self.working():
                install(module)

        hooks.when_imported(name, install_as_our_own_work)

    @property
    def listening(self) -> bool:
        return not self._busy and self._owner == (os.getpid(), threading.current_thread())

    @property
    def in_another_thread(self) -> bool:
        return self._owner[0] == os.getpid() and self._owner[1] != threading.current_thread()

    def give_up_on_threads(self) -> None:
        """Threads update weights in no fixed order, so no two runs of such a program can be paired."""
        self._write(event="threads")
        self._exit(0)

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        """Our own use of TensorFlow: not recorded, and a fault in it is not the program's."""
        if not self.listening:
            yield
            return
        self._busy = True
        try:
            yield
        except Exception:
            self._write(event="fault", traceback=traceback.format_exc())
            self._exit(1)
        finally:
            self._busy = False

    def note_shuffle(self, place: Optional[Place]) -> None:
        if not self._shuffles and not self.in_another_thread:
            self._shuffles = True
            self._write(event="shuffle", place=place)

    def phases(self) -> List[Phase]:
        if self.variables.creating:
            return [INITIAL]
        update, between = ("update", self.updates), ("between", self.updates)
        if self.in_update or self.open_tapes:
            return [update, between]
        # Outside any step, a draw may be an initial value or the next update's input.
        return [between, update] if self.in_step else [INITIAL, between, update]

    def before_update(self, variables: Iterable[Tracked]) -> None:
        if self.updates >= self._limit:
            self.finish("stopped")
        first_time = [tracked for tracked in variables if tracked.trainable and not tracked.was_updated]
        self.snapshot("before", first_time)
        for tracked in first_time:
            tracked.was_updated = True

    def note_update(self, place: Optional[Place], places: Optional[Dict[Any, Any]] = None) -> None:
        self.updates += 1
        self._idle = 0
        self._write(event="update", place=place, places=places or {}, terms=self.terms)
        self.terms = []

    def after_update(self, place: Optional[Place], places: Optional[Dict[Any, Any]] = None) -> None:
        self.note_update(place, places)
        if self.lockstep:
            self._write(event="gradients", gradients=self.lockstep.take_gradients())
        if self._keeps_detail():
            self.snapshot("after", self.possibly_changed())

    def settle(self) -> None:
        """Ends the eager update in progress, if there is one."""
        if self.pending is not None and self.listening:
            with self.working():
                place, self.pending = self.pending["place"], None
                self.after_update(place)

    def step(self, kind: str, place: Optional[Place], direct: bool, updates: bool, values: List[Any]) -> None:
        """`values` are (value, facts about it)."""
        self._idle += not updates
        if self._idle <= KEPT_BETWEEN_UPDATES * self._allowance:
            if not self._keeps_detail():
                values = [(value, facts) for value, facts in values if updates and not getattr(value, "shape", ())]
            sketches = [dict(facts, sketch=sketch(value)) for value, facts in values]
            kept = [value for value in sketches if value["sketch"]]
            if kept:
                self._write(event="step", kind=kind, place=place, direct=direct, updates=updates, values=kept)
        elif self._idle == KEPT_BETWEEN_UPDATES * self._allowance + 1:
            self._write(event="gap")
        patience = PATIENCE_BEFORE_TRAINING if self.expects_training else PATIENCE
        if self._idle >= self._limit * patience * self._allowance:
            self._write(event="gap")
            self.finish("idle")

    def possibly_changed(self) -> List[Tracked]:
        return [tracked for tracked in self.variables.live if tracked.session is None or tracked in self.stale]

    def snapshot(self, when: str, variables: List[Tracked]) -> None:
        changed: Dict[int, Any] = {}
        for batch in batches(variables):
            session = batch[0].session
            handles = [tracked.variable for tracked in batch]
            values = session.run(handles) if session else (_read_eagerly(handle) for handle in handles)
            restarts = {}
            for tracked, value in zip(batch, values):
                if tracked.index is not None and self.variables.has_changed(tracked, value):
                    changed[tracked.index] = tracked.last_sketch
                    if self.lockstep and when == "after" and tracked.was_updated:
                        restarts[tracked] = self.lockstep.restart(self.updates, tracked, value)
            _assign(session, {tracked: value for tracked, value in restarts.items() if value is not None})
        self.stale.difference_update(variables)
        if changed or when == "after":
            self._write(event="weights", when=when, changed=changed)

    def finish(self, how: str, status: int = 0) -> None:
        if os.getpid() != self._owner[0]:
            os._exit(status)
        self.settle()
        with self.working():
            if how == "finished":
                self.snapshot("later", self.possibly_changed())
            self.variables.save()
            self.draws.save()
            self._write(event="end", how=how, expects_training=self.expects_training)
        self._exit(status)

    def _keeps_detail(self) -> bool:
        """Long runs are kept ever more thinly, so that a recording grows with the logarithm of its length."""
        stride = 1 << (self.updates // ALL_KEPT_UNTIL).bit_length()
        return self.updates % stride == 0 or self.updates == self._limit or self.lockstep is not None

    def _write(self, **event: Any) -> None:
        self._file.write(json.dumps(event) + "\n")

    def _exit(self, status: int) -> None:
        # Not an exception, which the program could catch, or answer by saving a checkpoint.
        for file in (self._file, sys.stdout, sys.stderr):
            try:  # noqa: SIM105
                file.flush()
            except Exception:
                pass
        os._exit(status)


def _read_eagerly(variable: Any) -> Any:
    with sys.modules["tensorflow"].init_scope():
        return variable.numpy()


def _assign(session: Any, values: Dict[Tracked, Any]) -> None:
    if session:
        assign_all(session, values)
        return
    with sys.modules["tensorflow"].init_scope():
        for tracked, value in values.items():
            tracked.variable.assign(value)


def batches(variables: List[Tracked]) -> Iterator[List[Tracked]]:
    batch: List[Tracked] = []
    size = 0
    for tracked in variables:
        if batch and (size > READ_BATCH_BYTES or tracked.session is not batch[0].session):
            yield batch
            batch, size = [], 0
        batch.append(tracked)
        size += (tracked.variable.shape.num_elements() or 0) * tracked.variable.dtype.size
    if batch:
        yield batch
