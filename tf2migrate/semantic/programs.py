"""Questions about all the modules that may run with one. Text only decides which of them are worth parsing."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from tf2migrate.semantic.module import Module
from tf2migrate.semantic.syntax import Syntax

Fact = Callable[[Module], object]


def program_has(module: Module, fact: Fact, *words: str) -> bool:
    """Whether the fact holds of any module of the program, before any fix. It may hold only where a word is."""
    project, program = module.project, module.project.graph.circle(module.path)
    return project.memo((fact, id(program)), lambda: project.any_has(program, fact, *words))


def others_have(module: Module, fact: Fact, *words: str) -> bool:
    return any(module.project.fact(path, fact) for path in _others(module, *words))


def program_uses(module: Module, *names: str, in_part: bool = False) -> bool:
    """Whether code reads, imports or passes by keyword anything that has one of these names, or has it in its name."""
    return _has_word(module.vocabulary, names, in_part) or others_use(module, *names, in_part=in_part)


def others_use(module: Module, *names: str, in_part: bool = False) -> bool:
    project = module.project
    paths = _others(module, *names)
    return any(_has_word(project.fact(path, _vocabulary) or frozenset(), names, in_part) for path in paths)


def program_quotes(module: Module, pattern: str, word: str) -> bool:
    """Whether a string of the program, which must hold the word and no space, matches."""
    project = module.project
    paths = project.mentioning(project.graph.circle(module.path), word)
    return any(re.search(pattern, text) for path in paths for text in project.fact(path, _single_words) or ())


def _others(module: Module, *words: str) -> Iterator[Path]:
    project = module.project
    return (path for path in project.mentioning(project.graph.circle(module.path), *words) if path != module.path)


def _has_word(vocabulary: frozenset[str], names: tuple[str, ...], in_part: bool) -> bool:
    return any(name in word for word in vocabulary for name in names) if in_part else not vocabulary.isdisjoint(names)


def _single_words(module: Syntax) -> set[str]:
    return {text for node in module.strings if " " not in (text := str(node.value))}


def _vocabulary(module: Syntax) -> frozenset[str]:
    return module.vocabulary
