"""How a program's code uses a word, where `programs.program_uses` only says that it does.
 Comments and docstrings say nothing.

A phrase is one of: `name` (read, imported or an attribute), `.name`, `.name(`, `.name=` (stored), `def name`,
`name=` (a keyword), `'name'` (a string), `['name']=` (a key that is stored or written out), `import package`.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tf2migrate.semantic.module import Module

_WORD = re.compile(r"(\w+)\W*$")


def says(module: Module, *phrases: str) -> bool:
    """Whether the file, as it is now, has any of the phrases."""
    text = module.source.text
    return any(word in text for word in _words(phrases)) and not module.memo(_phrases).isdisjoint(phrases)


def program_says(module: Module, *phrases: str) -> bool:
    """Whether any module that runs with this one has any of the phrases, before any fix."""
    project, words = module.project, _words(phrases)
    # The modules of one package mostly share one program, and so one answer.
    program = project.memo((program_says, module.path), lambda: frozenset(project.program(module.path)))
    found = (project.fact(path, _phrases) for path in program if project.mentions(path, *words))
    return project.memo((phrases, program), lambda: any(each and not each.isdisjoint(phrases) for each in found))


def _words(phrases: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(found[1] for found in map(_WORD.search, phrases) if found)


def _phrases(module: Module) -> frozenset[str]:
    return frozenset((*module.index.loads, *_code_phrases(module), *_string_phrases(module)))


def _code_phrases(module: Module) -> Iterator[str]:
    for node in module.nodes(ast.Attribute):
        yield from (node.attr, f".{node.attr}")
        yield f".{node.attr}" + ("=" if isinstance(node.ctx, ast.Store) else "(" if module.call_of(node) else "")
    yield from (f"def {function.name}" for function in module.nodes(ast.FunctionDef))
    yield from (f"{keyword.arg}=" for keyword in module.nodes(ast.keyword))
    for alias in module.nodes(ast.alias):
        statement = module.parent(alias)
        source = (
            "." * statement.level + (statement.module or "") if isinstance(statement, ast.ImportFrom) else alias.name
        )
        yield alias.name
        yield from (f"import {name.partition('.')[0]}" for name in (source, module.qualname(alias) or source))


def _string_phrases(module: Module) -> Iterator[str]:
    for node in module.nodes(ast.Constant):
        holder = module.parent(node)
        if isinstance(node.value, str) and node.value.isidentifier() and not isinstance(holder, ast.Expr):
            yield f"'{node.value}'"
            is_stored = isinstance(holder, ast.Subscript) and isinstance(holder.ctx, ast.Store)
            if is_stored or (isinstance(holder, ast.Dict) and node in holder.keys):
                yield f"['{node.value}']="
