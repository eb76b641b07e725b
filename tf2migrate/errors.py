"""The errors that end a command, or one fix, with a message instead of a traceback."""

from __future__ import annotations

from collections.abc import Iterable

# Set by the tests, and by anyone reporting a bug: an exception of ours ends the run with its traceback.
DEBUG_VARIABLE = "TF2MIGRATE_DEBUG"


class UsageError(Exception):
    """The tool can't do its job: exit code 2."""


class CannotFix(Exception):
    """Raised while building a fix. The finding stays, with this message as its reason."""


def unknown(kind: str, word: str, known: Iterable[str]) -> UsageError:
    import difflib

    spellings = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(word.lower(), spellings, n=1, cutoff=0)
    return UsageError(f"unknown {kind} '{word}'; did you mean '{spellings[nearest[0]]}'?")
