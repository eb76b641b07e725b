"""What `fix --verify` runs."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from tf2migrate.config import Settings
from tf2migrate.errors import UsageError
from tf2migrate.report.terminal import show
from tf2migrate.run.migration import Migration
from tf2migrate.semantic.import_graph import scan_imports
from tf2migrate.verify import options, report
from tf2migrate.verify.equivalence import Equivalence
from tf2migrate.verify.execution import execute
from tf2migrate.verify.interpreter import NotRun, find_tf2
from tf2migrate.verify.program import Program, command_program, file_program
from tf2migrate.verify.tree import Tree
from tf2migrate.verify.workspace import workspace

_MAIN_GUARD = re.compile(r"^if\b.*__name__.*__main__|^if\b.*__main__.*__name__", re.MULTILINE)
_RELATIVE_IMPORT = re.compile(r"^\s*from +\.", re.MULTILINE)
_RUN_BY_TOOLS = ("setup.py", "conftest.py")


def all_pass(migration: Migration, args: argparse.Namespace, settings: Settings) -> bool:
    compares = options.compares(args)
    programs = _programs(migration, args, settings)
    if compares and (command := next((each for each in programs if each.kind == "shell"), None)):
        raise UsageError(f"only `python SCRIPT` and `python -m MODULE` can be compared, not {command.target!r}")
    if compares and programs and all(program.kind == "import" for program in programs):
        raise UsageError("no changed file is a script, so there is nothing to compare; name one with --run")
    if not programs:
        show([["No code would change, so nothing was run."]], sys.stderr)
        return True
    tree = Tree(settings.root, migration)
    with workspace(settings.root, args.timeout or settings.timeout or options.DEFAULT_TIMEOUT) as space:
        try:
            python = find_tf2(args.python or settings.python)
            equivalence = Equivalence(tree, space, python, args, settings) if compares else None
        except NotRun as error:
            raise UsageError(f"not run, and nothing was written: {error}") from None
        for index, program in enumerate(programs):
            if equivalence and program.kind != "import":
                result = equivalence.verify(program)
            else:
                # Commands share one copy, so that one can use what another wrote.
                if index == 0 or equivalence:
                    space.load(tree)
                result = execute(program, tree, space, python)
            show(report.as_lines(result), sys.stderr)
            if result.exit_code and not result.intended_by:
                return False
    return True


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
