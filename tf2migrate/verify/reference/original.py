"""What runs the original: the user's own TensorFlow 1 interpreter, or the one that `--tf1` builds."""

import argparse
import re
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from tf2migrate.config import Settings
from tf2migrate.report.terminal import show
from tf2migrate.semantic.project import Project
from tf2migrate.verify.failure import Failure
from tf2migrate.verify.interpreter import Interpreter, NotRun, find_tf1
from tf2migrate.verify.program import Program
from tf2migrate.verify.reference import recipe
from tf2migrate.verify.workspace import Workspace

_EXTRA = ("rattler", "filelock", "platformdirs", "yaml")


class Reference(NamedTuple):
    python: Interpreter | None = None  # None: the original runs on compat.v1
    notes: tuple[str, ...] = ()
    is_built: bool = False

    def explained(self, failure: Failure | None) -> Failure | None:
        """Advice to run pip is no use for an environment that the user didn't make."""
        if failure is None or not self.is_built:
            return failure
        if missing := re.search(r"No module named '?(\w+)(?![\w.])", failure.error):
            advice = f"Name the package that holds {missing[1]} with --tf1-with PACKAGE, or put it on PYTHONPATH."
        elif re.match(r"(Import|ModuleNotFound|Attribute|Syntax|Type|Name)Error", failure.error):
            advice = "If it needs other versions, name them: --tf1-with keras==2.1.6, say, or --tf1-with python==2.7."
        else:
            return failure
        return failure._replace(explanation=advice)


def reference_for(
    program: Program, root: Path, args: argparse.Namespace, settings: Settings, space: Workspace
) -> Reference:
    """`root` holds the original. A built environment is kept from removal for as long as the workspace lasts."""
    if not args.tf1:
        return Reference(find_tf1(args.tf1_python) if args.tf1_python else None)
    need_extra()
    from tf2migrate.verify.reference import build, store

    script = program.file_in(root)
    project = Project(settings._replace(root=root), [script] if script else [])
    choice = recipe.choose(project, script, [*settings.tf1_with, *(args.tf1_with or ())])
    notes = list(choice.notes)
    if names := ", ".join(choice.unknown_imports):
        notes.append(f"No package is known for the original's import of {names}. To add one: --tf1-with PACKAGE.")

    def build_once(prefix: Path) -> store.Built:
        _say(f"Building TensorFlow 1.15 for the original, once, in {prefix}")
        return build.build(choice.recipe, prefix)

    on_wait = partial(_say, "Waiting for another run, which is building the same TensorFlow 1.15 environment")
    entry = space.held.enter_context(store.in_use(choice.recipe, build_once, on_wait))
    assert entry.built
    packages = ", ".join(f"{name} {version}" for name, version in entry.built.packages.items())
    notes = [f"The original had Python {entry.built.python}, {packages}.", *notes, *entry.built.notes]
    notes += [f"After `tf2migrate cache --remove {entry.name}`, the next run tries again."] if entry.built.notes else []
    return Reference(find_tf1(str(store.python_in(entry.folder))), tuple(notes), True)


def need_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise NotRun("Building TensorFlow 1.15 needs an extra: pip install 'tf2migrate[tf1]'. Or use --compare.")


def _say(text: str) -> None:
    show([[text]], sys.stderr)
