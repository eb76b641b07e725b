"""The rewrite that both freezing recipes share."""

import ast
from collections.abc import Callable

from tf2migrate.edit.with_blocks import drop_item
from tf2migrate.facts.graphs.freezes import Recipe
from tf2migrate.rule import Editor


def without_session(recipe: Recipe, rewrite: Callable[[Editor], None], edit: Editor) -> None:
    """Makes the edits of `rewrite`, and removes what served only the Session."""

    def rewrite_and_remove(edit: Editor) -> None:
        rewrite(edit)
        for leftover in recipe.leftovers:
            if isinstance(leftover, ast.stmt):
                edit.remove(leftover)

    opened = next((leftover for leftover in recipe.leftovers if isinstance(leftover, ast.withitem)), None)
    if opened:
        drop_item(edit, opened, rewrite_and_remove)
    else:
        rewrite_and_remove(edit)


def call_freezer(recipe: Recipe, freezer: str, edit: Editor, *, pass_names: bool = True) -> None:
    from tf2migrate.edit import trees

    names = [trees.kept(recipe.names)] * pass_names
    edit.replace(recipe.call, trees.call(edit.name(freezer, recipe.call), recipe.subject, *names))
