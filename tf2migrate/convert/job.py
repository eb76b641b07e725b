"""What the command asks of the child process, and what it hears back."""

import re
from dataclasses import dataclass, field

SOURCE_FILE, WEIGHTS_FILE = "model.py", "model.weights.h5"


@dataclass
class Job:
    model: str
    folder: str  # where the child writes
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    weights: str | None = None
    sample: str | None = None
    trusted: bool = False
    custom: str | None = None


@dataclass
class Outcome:
    status: int  # the command's exit code
    lines: list[str]


class Refusal(Exception):
    """The model can't be converted as asked. Each argument is a line for the user."""


def first_line(error: BaseException) -> str:
    """The gist of an error of TensorFlow's or Keras's, which run to pages."""
    lines = [line.strip() for line in str(getattr(error, "message", error)).splitlines() if line.strip()]
    if len(lines) > 1 and lines[0].startswith(("Graph execution error", "Exception encountered", "in user code")):
        frames = ("File ", "[[", "•", "Arguments rec", "Detected", "Node: ", "Call arg")
        causes = [line for line in lines if re.match(r"\w+Error: ", line)][-1:]
        lines = causes or [line for line in lines[1:] if not line.startswith(frames)] or lines
    return (lines[0] if lines else type(error).__name__).replace("\x1b[1m", "").replace("\x1b[0m", "")[:300]
