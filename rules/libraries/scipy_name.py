"""A name that SciPy has dropped or moved, such as scipy.misc.imread."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.api.libraries import SCIPY, SCIPY_IMAGES
from tf2migrate.edit.moved_names import reimport
from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Finding, Fix, Module, rule

from ._library_names import findings


@rule("TFM303", "scipy-name")
def check(module: Module) -> Iterator[Finding]:
    mended: set[ast.AST | None] = set()
    for reference in module.names.references.get("scipy.misc", ()):
        alias = reference.node
        if isinstance(alias, ast.alias) and _serves_only_images(module, alias) and will_break(module, alias):
            mended.update(map(module.parent, module.uses(alias)))
            fix = Fix(f"import {SCIPY_IMAGES}", partial(reimport, {alias: SCIPY_IMAGES}))
            yield Finding(alias, "scipy.misc no longer has its image functions", fix)
    yield from (finding for finding in findings(module, SCIPY, "SciPy") if finding.at not in mended)


def _serves_only_images(module: Module, alias: ast.alias) -> bool:
    """Whether changing this one import mends all its uses."""
    names = [module.symbol(module.parent(use) or use) or "" for use in module.uses(alias)]
    is_named = bool(alias.asname) or alias.name == "misc"
    return is_named and bool(names) and all(SCIPY.moved.get(name, "").startswith(SCIPY_IMAGES) for name in names)
