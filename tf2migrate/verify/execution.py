"""The execution check: does the fixed program run to its end on TF2?"""

from tf2migrate.verify.failure import Failure, read_failure
from tf2migrate.verify.interpreter import Interpreter
from tf2migrate.verify.notebooks import cells_with_skipped_lines
from tf2migrate.verify.process import Finished
from tf2migrate.verify.program import Program
from tf2migrate.verify.result import Result
from tf2migrate.verify.tree import Tree
from tf2migrate.verify.workspace import Workspace


def execute(program: Program, tree: Tree, space: Workspace, python: Interpreter, echo: bool = False) -> Result:
    """`tree` is loaded already."""
    finished = space.run(program, python, echo=echo)
    result = Result("passed", str(program), python.tensorflow, finished.seconds, notes=skipped_magics(program, tree))
    if finished.status != 0:
        result.verdict, result.failure = "failed", failure_of(finished, program, tree, space)
    return result


def failure_of(finished: Finished, program: Program, tree: Tree, space: Workspace) -> Failure:
    return read_failure(finished, tree, space.copy, space.copy / program.folder, space.timeout)


def skipped_magics(program: Program, tree: Tree) -> list[str]:
    source = tree.source(program.target) if program.kind == "notebook" else None
    cells = cells_with_skipped_lines(source) if source else []
    return [f"Shell lines and magics were not run (cell {', '.join(map(str, cells))})."] if cells else []
