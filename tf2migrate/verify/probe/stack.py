"""Who is calling: the user's line, and the library code between it and us."""

import functools
import os
import re
import sys
from types import FrameType
from typing import Any, Iterable, List, Optional, Tuple

Place = Tuple[str, int]

_SUPPORT_PACKAGE = os.sep + "tf1_support" + os.sep
_PROBE = os.path.dirname(os.path.abspath(__file__))
# Code that only hands a call on, so that the call is still the user's own.
_PASSES_CALLS_ON = re.compile(
    r"/(client/session|framework/(ops|tensor|test_util)|ops/(\w+_)?variables?(_ops|_v1)?|training/monitored_session"
    r"|eager/(polymorphic_function/\w+|def_function|function|wrap_function)|util/\w+|numpy/.+"
    r"|autograph/impl/api"
    r"|backend/(common/variables|tensorflow/core))\.py$"
)
_root = ""


def set_project(root: str) -> None:
    global _root
    _root = os.path.join(root, "")


@functools.lru_cache(maxsize=None)
def is_users(filename: str) -> bool:
    if filename.startswith("<"):
        return False
    return os.path.abspath(filename).startswith(_root) and _SUPPORT_PACKAGE not in filename


def relative(filename: str) -> str:
    return os.path.relpath(filename, _root).replace(os.sep, "/")


def innermost_place(entries: Iterable[Any]) -> Optional[Place]:
    """The user's last line in an op's traceback."""
    for entry in reversed(list(entries)):
        if is_users(entry[0]):
            return relative(entry[0]), entry[1]
    return None


class Caller:
    """The stack from here out to the nearest line of the user's."""

    def __init__(self) -> None:
        self.place: Optional[Place] = None
        self.frames: List[FrameType] = []
        frame: Optional[FrameType] = sys._getframe(1)
        while frame is not None:
            filename, line = _source_of(frame)
            if is_users(filename):
                self.place = relative(filename), line
                break
            if not filename.startswith(_PROBE):
                self.frames.append(frame)
            frame = frame.f_back
        self.files = [frame.f_code.co_filename.replace(os.sep, "/") for frame in self.frames]

    def passes_through(self, pattern: str) -> bool:
        return any(re.search(pattern, filename) for filename in self.files)

    def is_direct(self, through_support: bool = False) -> bool:
        """Whether the user's own code asked for this, and not a library on its own account."""
        return self.place is not None and all(
            _PASSES_CALLS_ON.search(filename) or (through_support and "/tf1_support/" in filename)
            for filename in self.files
        )


def _source_of(frame: FrameType) -> Place:
    """A frame's file and line, seen through AutoGraph's generated code."""
    location = frame.f_code.co_filename, frame.f_lineno
    outer = frame.f_back if re.search(r"(__autograph_generated_file|tmp)\w+\.py$", location[0]) else None
    while outer is not None:
        if outer.f_code.co_name == "converted_call":
            origin = getattr(outer.f_locals.get("converted_f"), "ag_source_map", {}).get(location)
            if origin is not None:
                return origin.loc.filename, origin.loc.lineno
        outer = outer.f_back
    return location
