"""Which seed each execution of a random op gets, so that both runs draw the same numbers.

A Session runs its ops in no fixed order, so there a seed follows from the op's rank in the graph. Eager and traced
code runs in program order: there each draw takes the reference's next seed of that distribution and size.
"""

import collections
import json
import os
import threading
import zlib
from typing import Any, Dict, List, Optional, Sequence, Tuple

Phase = Tuple[str, int]  # "update" or "between", and the number of updates so far
INITIAL: Phase = ("initial", 0)
LOGGED_PER_PHASE = 10000
FILE = "draws.jsonl"


class Site:
    """One random op of the program."""

    def __init__(self, distribution: str, order: int, initializes: bool, in_session: bool) -> None:
        self.distribution = distribution
        self.order = order
        self.initializes = initializes
        self.in_session = in_session
        self.last_seed: Optional[int] = None


class Draws:
    def __init__(self, folder: str, reference: Optional[str]) -> None:
        self.sites_by_token: Dict[bytes, Site] = {}
        # (distribution, seed) of what was drawn since the last variable was made.
        self.recent: Any = collections.deque(maxlen=2)
        self._path = os.path.join(folder, FILE)
        self._log: List[Tuple[Phase, str, int, int]] = []
        self._logged: Dict[Phase, int] = collections.Counter()
        self._counts: Dict[Any, int] = collections.Counter()
        self._lock = threading.Lock()
        self._run: Any = None
        self._ranks: Dict[Site, int] = {}
        self._repeats: Dict[Site, int] = collections.Counter()
        self._drawn_in_run: List[Tuple[int, int, str, int, int]] = []
        self._replay: Dict[Any, Any] = collections.defaultdict(collections.deque)
        if reference:
            with open(os.path.join(reference, FILE)) as file:
                for phase, distribution, size, seed in map(json.loads, file):
                    self._replay[tuple(phase), distribution, size].append(seed)

    def begin_run(self, phase: Phase, sites: Sequence[Site]) -> None:
        """A Session is about to run these sites."""
        if sites:
            self._run = phase, self._next(phase)
            self._ranks = {site: rank for rank, site in enumerate(sorted(sites, key=lambda site: site.order))}

    def end_run(self) -> None:
        for _, _, distribution, size, seed in sorted(self._drawn_in_run):
            self._note(self._run[0], distribution, size, seed)
        self._ranks, self._repeats, self._drawn_in_run = {}, collections.Counter(), []

    def seed(self, site: Site, size: int, phases: Sequence[Phase]) -> int:
        """`phases` are those of the reference to take a seed from, the likeliest first."""
        with self._lock:
            if site in self._ranks:
                self._repeats[site] += 1
                seed = hash_of(self._run, self._ranks[site], self._repeats[site])
                self._drawn_in_run.append((self._repeats[site], site.order, site.distribution, size, seed))
            elif site.in_session:  # run by another thread, such as a queue runner
                seed = hash_of(site.order, self._next(site))
            else:
                seed = self._in_program_order(site.distribution, size, [INITIAL] if site.initializes else phases)
                self.recent.append((site.distribution, seed))
            site.last_seed = seed
            return seed

    def note_numpy_initializer(self) -> None:
        self.recent.append(("numpy", None))

    def save(self) -> None:
        with open(self._path, "w") as file:
            file.writelines(json.dumps(entry) + "\n" for entry in self._log)

    def _in_program_order(self, distribution: str, size: int, phases: Sequence[Phase]) -> int:
        waiting = (self._replay.get((phase, distribution, size)) for phase in phases)
        seeds = next(filter(None, waiting), None)
        phase = next((phase for phase in phases if phase != INITIAL), INITIAL)
        key = phase, distribution, size
        count = self._next(key)
        seed = seeds.popleft() if seeds else hash_of(key, count)
        self._note(phase, distribution, size, seed)
        return seed

    def _note(self, phase: Phase, distribution: str, size: int, seed: int) -> None:
        self._logged[phase] += 1
        if self._logged[phase] <= LOGGED_PER_PHASE:
            self._log.append((phase, distribution, size, seed))

    def _next(self, key: Any) -> int:
        self._counts[key] += 1
        return self._counts[key]


def hash_of(*key: Any) -> int:
    return zlib.crc32(repr(key).encode()) & 0xFFFFFFFF
