"""What `fix --verify` runs, and how it lets a failure lead to one more fix."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from tf2migrate.config import Settings
from tf2migrate.errors import UsageError
from tf2migrate.facts.libraries.run_error import RunError
from tf2migrate.report.terminal import show
from tf2migrate.run.mending import mended
from tf2migrate.run.migration import Migration
from tf2migrate.semantic.import_graph import scan_imports
from tf2migrate.verify import options, report
from tf2migrate.verify.equivalence import Equivalence
from tf2migrate.verify.execution import execute
from tf2migrate.verify.interpreter import Interpreter, NotRun, find_tf2
from tf2migrate.verify.program import Program, command_program, file_program
from tf2migrate.verify.result import Result
from tf2migrate.verify.runs import Runs
from tf2migrate.verify.tree import Tree
from tf2migrate.verify.workspace import Workspace, workspace

_MAIN_GUARD = re.compile(r"^if\b.*__name__.*__main__|^if\b.*__main__.*__name__", re.MULTILINE)
_RELATIVE_IMPORT = re.compile(r"^\s*from +\.", re.MULTILINE)
_MOST_STEPS = 50
_RUN_BY_TOOLS = ("setup.py", "conftest.py")


def run_and_mend(migration: Migration, args: argparse.Namespace, settings: Settings) -> Runs:
    compares = options.compares(args)
    programs = _programs(migration, args, settings)
    if compares and (command := next((each for each in programs if each.kind == "shell"), None)):
        raise UsageError(f"only `python SCRIPT` and `python -m MODULE` can be compared, not {command.target!r}")
    if compares and programs and all(program.kind == "import" for program in programs):
        raise UsageError("no changed file is a script, so there is nothing to compare; name one with --run")
    if not programs:
        show([["No code would change, so nothing was run."]], sys.stderr)
        return Runs(migration, True, 0, False, [])
    with workspace(args, settings) as space:
        try:
            runner = _Runner(programs, space, find_tf2(args.python or settings.python), args)
            failed = runner.first_to_fail(migration)
            for _ in range(_MOST_STEPS):
                step = _step_further(runner, migration, failed) if failed else None
                if step is None:
                    break
                migration, failed = step
        except NotRun as error:
            raise UsageError(f"not run, and nothing was written: {error}") from None
    if failed:
        show(report.as_lines(failed), sys.stderr)
    return Runs(migration, failed is None, len(programs), compares, runner.shown + ([failed] if failed else []))


class _Runner:
    def __init__(
        self, programs: list[Program], space: Workspace, python: Interpreter, args: argparse.Namespace
    ) -> None:
        self._programs, self._space, self._python, self._args = programs, space, python, args
        self._passed: list[Result] = []
        self.shown: list[Result] = []

    def first_to_fail(self, migration: Migration, announce: bool = True) -> Result | None:
        settings, space, python = migration.settings, self._space, self._python
        tree = Tree(settings.root, migration)
        equivalence = Equivalence(tree, space, python, self._args, settings) if options.compares(self._args) else None
        self._passed = []
        for index, program in enumerate(self._programs):
            if equivalence and program.kind != "import":
                result = equivalence.verify(program)
            else:
                # Commands share one copy, so that one can use what another wrote.
                if index == 0 or equivalence:
                    space.load(tree)
                result = execute(program, tree, space, python)
            if result.exit_code and not result.intended_by:
                return result
            self._passed.append(result)
            if announce:
                self.show_new_passes()
        return None

    def show_new_passes(self) -> None:
        for result in self._passed[len(self.shown) :]:
            show(report.as_lines(result), sys.stderr)
            self.shown.append(result)


def _step_further(runner: _Runner, migration: Migration, failed: Result) -> tuple[Migration, Result | None] | None:
    """Tries a fix at each of the project's lines in the traceback, innermost first, until one changes the outcome."""
    failure = failed.failure if failed.verdict == "failed" else None
    for name, line in failure.places if failure else ():
        assert failure
        attempt = mended(migration, RunError(migration.settings.root / name, line, failure.error))
        if attempt is None:
            continue
        result = runner.first_to_fail(attempt[0], announce=False)
        helped = _where(result) != _where(failed)
        show(report.mending(failure, attempt[1], helped), sys.stderr)
        if helped:
            runner.show_new_passes()
            return attempt[0], result
    return None


def _where(result: Result | None) -> object:
    """Spots are lines of the user's own files, so they don't move as fixes are added."""
    failure = result and result.failure
    return failure and (failure.error.partition("\n")[0], [spot[:3] for spot in failure.spots])


def _programs(migration: Migration, args: argparse.Namespace, settings: Settings) -> list[Program]:
    root = settings.root
    if args.run or settings.run:
        here = Path.cwd() if args.run else root
        return [command_program(command, root, here) for command in args.run or settings.run]
    return sorted(_changed_programs(migration, root), key=lambda program: program.kind != "import")


def _changed_programs(migration: Migration, root: Path) -> Iterator[Program]:
    texts = {path: fix.source().text for path, fix in migration.files.items() if fix.after}
    imported = {
        word
        for text in texts.values()
        for statement in scan_imports(text)
        for name in (statement.module, *statement.names)
        for word in name.split(".")
    }
    for path, fix in migration.files.items():
        if fix.after == fix.before or path.name in _RUN_BY_TOOLS:
            continue
        top = path.parent
        while (top / "__init__.py").exists() and top != root:
            top = top.parent
        module = ".".join(path.relative_to(top).with_suffix("").parts).removesuffix(".__init__")
        is_script = _MAIN_GUARD.search(texts[path]) or (top == path.parent and path.stem not in imported)
        if path.suffix != ".py" or (is_script and not _RELATIVE_IMPORT.search(texts[path]) and path.stem != "__init__"):
            yield file_program(path, [], root, path.parent)
        else:
            yield Program("module" if is_script else "import", module, (), top.relative_to(root))
