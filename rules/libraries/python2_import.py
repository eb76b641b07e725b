"""In Python 2, `import x` in a package found the module beside it."""

import ast
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tf2migrate.facts.libraries.builtin_names import has_future
from tf2migrate.facts.libraries.library_guards import has_python2_meaning
from tf2migrate.rule import Editor, Finding, Fix, Module, Stage, rule
from tf2migrate.semantic.import_graph import reachable
from tf2migrate.semantic.project import Project

Import = ast.Import | ast.ImportFrom


@rule("TFM316", "python2-import", Stage.PYTHON2)
def check(module: Module) -> Iterator[Finding]:
    if module.source.is_notebook or not module.path.with_name("__init__.py").is_file():
        return
    statements: list[Import] = [*module.nodes(ast.Import), *module.nodes(ast.ImportFrom)]
    for statement in statements:
        siblings = [name for name in _imported(statement) if _is_sibling(module, name)]
        if not siblings or has_future(module, "absolute_import") or _is_chosen_by_package(module, statement):
            continue
        as_member, as_top_level = _ways_to_load(module.project, module.path)
        if as_member and has_python2_meaning(module, statement):
            message = f"Python 3 doesn't look for {siblings[0]} beside this file"
            if isinstance(statement, ast.Import) and any("." in a.name and not a.asname for a in statement.names):
                yield Finding(statement, message, why_no_fix="import it with `from .package import module`")
            else:
                fix = Fix("import it relatively", partial(_make_relative, statement, as_top_level))
                yield Finding(statement, message, fix)


def _imported(statement: Import) -> list[str]:
    if isinstance(statement, ast.Import):
        return [alias.name for alias in statement.names]
    return [] if statement.level else [statement.module or ""]


def _is_sibling(module: Module, name: str) -> bool:
    beside = module.path.with_name(name.partition(".")[0] or "_")
    return beside.name != module.path.stem and (
        beside.with_suffix(".py").is_file() or (beside / "__init__.py").is_file()
    )


def _is_chosen_by_package(module: Module, statement: Import) -> bool:
    holder = module.parent(statement)
    return isinstance(holder, ast.If) and module.text(holder.test) == "__package__"


def _ways_to_load(project: Project, path: Path) -> tuple[bool, bool]:
    """Whether the file is loaded as a member of its package, and whether as a script or a top-level module."""
    graph, folder = project.graph, path.parent
    inside = reachable([path], lambda member: [user for user in graph.importers(member) if user.parent == folder])
    roots = {
        edge.search_root
        for member in inside
        for user in graph.importers(member)
        for edge in graph.edges(user)
        if edge.path == member and (user.parent != folder or edge.search_root != folder)
    }
    # An enclosing package's own implicit imports make this folder a member of it too.
    as_member = bool(roots - {folder}) or any(member.stem == "__init__" for member in inside)
    is_script = any(project.fact(member, _has_main_guard) for member in inside)
    has_unimported = any(not graph.importers(member) and member.stem != "__init__" for member in inside)
    return as_member, folder in roots or is_script or has_unimported


def _has_main_guard(module: Module) -> bool:
    return any(isinstance(module.parent(word), ast.Compare) for word in module.index.loads.get("__name__", ()))


def _make_relative(statement: Import, also_top_level: bool, edit: Editor) -> None:
    module, text = edit.module, edit.module.text(statement)
    if isinstance(statement, ast.ImportFrom):
        lines = ["from ." + text.removeprefix("from").lstrip()]
    else:
        lines = []
        for alias in statement.names:
            package, _, name = alias.name.rpartition(".")
            relative = f"from .{package} import {name}" + (f" as {alias.asname}" if alias.asname else "")
            lines.append(relative if _is_sibling(module, alias.name) else f"import {module.text(alias)}")
    if also_top_level:
        lines = ["if __package__:", *(f"    {line}" for line in lines), "else:", f"    {text}"]
    edit.replace_statement(statement, "\n".join(lines))
