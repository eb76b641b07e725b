"""Colab's `%tensorflow_version 1.x` now raises an error."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.packaging.notebook_pins import version_magics
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.source.text import Magic


@rule("TFM601", "tensorflow-version-magic")
def check(module: Module) -> Iterator[Finding]:
    for magic in version_magics(module.source):
        for statement in module.nodes(ast.Expr):
            if module.span(statement)[1] == magic.end:
                message = "%tensorflow_version asks for TensorFlow 1, which Colab no longer has"
                yield Finding(
                    (magic.start, magic.end), message, Fix("remove the line", partial(remove, statement, magic))
                )


def remove(statement: ast.Expr, magic: Magic, edit: Editor) -> None:
    if "#" in magic.words:
        edit.insert_before(statement, magic.words[magic.words.index("#") :])
    edit.remove(statement)
