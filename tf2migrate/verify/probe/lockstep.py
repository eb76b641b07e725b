"""Keeps a run in step with another, so that training can't magnify their rounding.

The leader saves its gradients and its weights at each update. A follower notes its own gradient and gives the optimizer
the leader's; it then notes its own update and takes the leader's weights. So each gradient is computed from the same
weights, and each update from the same gradients.
"""

import collections
import itertools
import os
import shutil
import threading
from typing import Any, Dict, List, Optional

import numpy as np

from .sketch import sketch
from .variables import Tracked, Variables

MOST_BYTES = 4 << 30
MOST_OF_A_SHAPE = 200


class Lockstep:
    def __init__(self, folder: str, reference: Optional[str], part: str, variables: Variables) -> None:
        """`part` is "leads", "follows", or "strays" for a follower that nudges the weights that it takes."""
        self._leads, self._strays = part == "leads", part == "strays"
        self._folder = folder if self._leads else reference
        self._variables = variables
        self._room = min(MOST_BYTES, _free_bytes(folder) // 2)
        self._gradients: List[Dict[str, Any]] = []
        self._seen: Dict[Any, int] = collections.Counter()
        self._lock = threading.Lock()
        self._sides_update = -1
        self._sides: Dict[str, List[Any]] = {}

    def gradients(self, update: int, variables: List[Tracked], gradients: List[Any]) -> List[Any]:
        """Takes the dense gradients of one call of an optimizer. Returns those to apply."""
        sizes = (float(np.sqrt(np.mean(np.square(each, dtype=np.float64)))) for each in gradients if each.size)
        largest = max([0.0] + [size for size in sizes if np.isfinite(size)])
        results = []
        for tracked, own in zip(variables, gradients):
            self._seen[update, tracked] += 1
            turn = self._seen[update, tracked]
            shared = self._share("gradient{}-{}".format(update, turn), tracked, own)
            if shared is not None:
                self._gradients.append({"index": tracked.index, "turn": turn, "sketch": sketch(own), "scale": largest})
            results.append(own if shared is None else shared)
        return results

    def result(self, update: int, own: Any) -> Any:
        """What an optimizer outside TensorFlow is to be given."""
        shared = self._leaders("result{}".format(update), own)
        return own if shared is None else shared

    def take_gradients(self) -> List[Dict[str, Any]]:
        taken, self._gradients = self._gradients, []
        return taken

    def sides(self, update: int, own: Any) -> Any:
        """Which side of a kink each activation is on: the leader's array that is all but equal to `own`, or `own`."""
        allowed = min(own.size // 256, 4 + own.size // 10000)
        prefix = os.path.join(self._folder or "", "sides{}-{}-".format(update, "x".join(map(str, own.shape))))
        bits = np.packbits(own.ravel())
        with self._lock:
            if self._leads:
                self._room -= bits.nbytes
                if allowed and self._room > 0 and self._seen[prefix] < MOST_OF_A_SHAPE:
                    np.save("{}{}.npy".format(prefix, self._seen[prefix]), bits)
                    self._seen[prefix] += 1
                return own
            if update != self._sides_update:
                self._sides_update, self._sides = update, {}
            if prefix not in self._sides:
                paths = ("{}{}.npy".format(prefix, number) for number in itertools.count())
                self._sides[prefix] = [np.load(path) for path in itertools.takewhile(os.path.exists, paths)]
            candidates = self._sides[prefix]
        nearest = min(candidates or [bits], key=lambda other: np.count_nonzero(other != bits))
        shared = np.unpackbits(nearest)[: own.size].reshape(own.shape).astype(bool)
        return shared if np.count_nonzero(shared != own) <= allowed else own

    def restart(self, update: int, tracked: Tracked, own: Any) -> Any:
        """What a variable that holds `own` is to go on from, or None if it stays."""
        if not tracked.trainable or np.asarray(own).dtype.kind != "f":
            return None
        shared = self._share("weights{}".format(update), tracked, own)
        if shared is None or self._leads:
            return None
        start = self._variables.jittered(shared, tracked) if self._strays else shared
        with np.errstate(all="ignore"):
            tracked.offset = tracked.offset + np.where(np.isfinite(own - start), own - start, 0).astype(own.dtype)
        return start

    def _share(self, what: str, tracked: Tracked, own: Any) -> Any:
        index = tracked.index if self._leads else tracked.description.get("partner")
        return self._leaders("{}-{}".format(what, index), own)

    def _leaders(self, name: str, own: Any) -> Any:
        """The leader's array, if there was room for it."""
        path = os.path.join(self._folder or "", name + ".npy")
        if self._leads:
            self._room -= own.nbytes
            if self._room < 0:
                return None
            np.save(path, own)
            return own
        shared = np.load(path) if os.path.exists(path) else None
        return shared.astype(own.dtype) if shared is not None and shared.shape == np.shape(own) else None


def _free_bytes(folder: str) -> int:
    return shutil.disk_usage(folder).free if hasattr(shutil, "disk_usage") else 2 * MOST_BYTES
