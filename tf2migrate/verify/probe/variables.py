"""The program's variables: where each was made, how it starts, and what it holds now."""

import json
import os
import re
import weakref
from typing import Any, Callable, Dict, List, Optional

import numpy as np

from . import stack
from .pairing import Partners
from .sketch import moments, sketch

FILE = "variables.json"
# Bookkeeping that a faithful rewrite is free to do differently. Its effect shows in the weights and values.
_BOOKKEEPING = (
    r"/(optimizers?(_v[12])?(/.+)?|metrics(_impl|/.+)?|seed_generator|stateful_random_ops|compile_utils"
    r"|training/(input|evaluation|adam|adamax)|loss_scale\w*|summary_ops_v2)\.py$"
)
_COUNTERS = (
    "_maybe_create_save_counter",
    "_init_batch_counters",
    "_configure_steps_per_execution",
    "_init_steps_per_execution",
)


class Tracked:
    def __init__(self, variable: Any, caller: stack.Caller, in_graph: bool, drawn: List[Any]) -> None:
        self.variable = variable
        self.drawn = drawn
        self.session: Any = None
        self.index: Optional[int] = None
        self.start: Optional[str] = None  # the file that holds the value it is given when initialized
        self.last_sketch: Any = None
        self.was_updated = False
        self.offset: Any = 0  # how far it has been moved to keep in step with another run
        name, trainable = variable.name.rpartition(":")[0] or variable.name, bool(variable.trainable)
        for frame in caller.frames:
            owner = frame.f_locals.get("self")
            if frame.f_code.co_name.startswith("_initialize") and "keras" in type(owner).__module__:
                name = getattr(owner, "path", name)
            elif frame.f_code.co_name == "add_weight" and frame.f_locals.get("trainable") is False:
                trainable = False
        self.trainable = trainable
        self.description = {
            "name": name,
            "shape": variable.shape.as_list() if variable.shape.ndims is not None else None,
            "dtype": variable.dtype.base_dtype.name,
            "trainable": trainable,
            "in_graph": in_graph,
            "from_keras": caller.passes_through(r"/(tf_)?keras/")
            and not caller.passes_through(r"/(python/layers|legacy_tf_layers)/"),
            "place": caller.place,
            "used": not in_graph,
        }


def is_bookkeeping(caller: stack.Caller) -> bool:
    if any(frame.f_code.co_name in _COUNTERS for frame in caller.frames):
        return True
    # Only the innermost frames count: an optimizer's minimize() may well call a loss that builds layers.
    for frame, filename in zip(caller.frames, caller.files):
        if frame.f_code.co_name in ("build", "_maybe_build") and "/layers/" in filename:
            return False
        if re.search(_BOOKKEEPING, filename):
            return True
    return False


class Variables:
    def __init__(self, folder: str, reference: Optional[str], jitter: float) -> None:
        self.creating = 0
        self.live: List[Tracked] = []
        self._made: Dict[int, Any] = {}
        self._folder = folder
        self._reference = reference
        self.jitter = jitter
        self._partners = Partners([])
        if reference:
            with open(os.path.join(reference, FILE)) as file:
                self._partners = Partners(json.load(file))

    def note_made(self, variable: Any, tracked: Tracked) -> None:
        self._made[id(variable)] = weakref.ref(variable), weakref.ref(tracked)

    def of(self, variable: Any) -> Optional[Tracked]:
        variable = getattr(variable, "_value", variable)  # Keras 3 wraps TensorFlow's
        made = self._made.get(id(variable))
        return made[1]() if made and made[0]() is variable else None

    def loaded(self, tracked: Tracked, value: Any, assign: Callable[[Any], None]) -> None:
        """Takes note of a variable that was restored or assigned. `value` is needed only for a jittered run."""
        if tracked.index is None:
            self._register(tracked)
        if self.jitter and tracked.trainable and value is not None:
            assign(self.jittered(np.asarray(value), tracked))

    def initialized(self, tracked: Tracked, value: Any, assign: Callable[[Any], None]) -> None:
        """Takes note of a variable that was just given `value`, and starts it where the reference's started."""
        if tracked.index is None:
            self._register(tracked)
        if np.asarray(value).dtype.kind not in "fiub":
            return
        if "initial" in tracked.description and not tracked.drawn:
            return  # initialized again, with nothing left to chance
        if "initial" not in tracked.description:
            tracked.description["initial"] = {"own": sketch(value), "moments": moments(value), "drawn": tracked.drawn}
            if not self._reference:
                tracked.start = _start_file(self._folder, tracked.index)
                np.save(tracked.start, value)
        if tracked.start and os.path.exists(tracked.start):
            start = np.load(tracked.start)
            if start.shape == np.shape(value):
                start = self.jittered(start.astype(value.dtype, copy=False), tracked)
                if not np.array_equal(start, value):
                    assign(start)

    def has_changed(self, tracked: Tracked, value: Any) -> bool:
        """Takes note of the value that the variable's own updates add up to."""
        last, tracked.last_sketch = (
            tracked.last_sketch,
            sketch(value + tracked.offset if np.any(tracked.offset) else value),
        )
        return tracked.last_sketch != last

    def save(self) -> None:
        with open(os.path.join(self._folder, FILE), "w") as file:
            json.dump([tracked.description for tracked in self.live], file)

    def _register(self, tracked: Tracked) -> None:
        tracked.index = tracked.description["index"] = len(self.live)
        self.live.append(tracked)
        partner = self._partners.claim(tracked.description)
        if partner and self._reference:
            tracked.description["partner"] = partner["index"]
            tracked.start = _start_file(self._reference, partner["index"])

    def jittered(self, start: Any, tracked: Tracked) -> Any:
        if not self.jitter or not tracked.trainable or start.dtype.kind != "f":
            return start
        signs = np.random.RandomState(tracked.description.get("partner", tracked.index)).uniform(-1, 1, start.shape)
        return (start * (1 + self.jitter * signs)).astype(start.dtype)


def _start_file(folder: str, index: Optional[int]) -> str:
    return os.path.join(folder, "start{}.npy".format(index))


def assign_all(session: Any, values: Dict[Tracked, Any]) -> None:
    """Feeds values through the initializers, since the graph may be finalized. Two that share a tensor take turns."""
    while values:
        feeds, ops = {}, []
        for tracked in list(values):
            initializer = tracked.variable.initializer
            if initializer.inputs[1].name not in feeds:
                session.graph._unfeedable_tensors.discard(initializer.inputs[1])
                feeds[initializer.inputs[1].name] = values.pop(tracked)
                ops.append(initializer)
        session.run(ops, feeds)
