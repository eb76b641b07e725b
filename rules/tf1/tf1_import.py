"""TF1 code imports plain `tensorflow`, where its names are gone or mean something else."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.compat import import_from_compat
from tf2migrate.facts.era import evidence
from tf2migrate.facts.graphs.frozen_loaders import IMPORT_GRAPH
from tf2migrate.facts.tf1 import floor
from tf2migrate.rule import Finding, Fix, Module, Stage, rule

_LOAD_MODELS = (
    *IMPORT_GRAPH,
    "tensorflow.train.import_meta_graph",
    "tensorflow.saved_model.loader.load",
    "tensorflow.contrib.predictor.from_saved_model",
)


@rule("TFM201", "tf1-import", Stage.FLOOR)
def check(module: Module) -> Iterator[Finding]:
    if not floor.needs_compat_import(module):
        return
    uses = floor.differing_uses(module)
    if uses:
        problem = _describe(module, uses)
    elif floor.lends_tensorflow(module):
        problem = "other modules take TensorFlow from it and expect TF1's names"
    else:
        problem = "it relies on TF1's behaviour"
    if module.calls(*_LOAD_MODELS):
        problem += " (`tf2migrate convert` makes a Keras model of the file that it loads)"
    imports = floor.plain_imports(module)
    fix = Fix("import from tensorflow.compat.v1", partial(import_from_compat, aliases=imports))
    yield Finding(module.statement(imports[0]), f"written for TF1{floor.why_tf1(module)}: {problem}", fix)


def _describe(module: Module, uses: list[evidence.Use]) -> str:
    failing = [use for use in uses if evidence.needs_compat(module, use)]
    names: dict[str, ast.AST] = {}
    for use in failing or uses:
        names.setdefault(use.reference.name.replace("tensorflow", "tf", 1), use.reference.node)
    listed = [f"{name} ({module.place(node)})" for name, node in list(names.items())[:3]]
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    verbs = ("fails", "fail") if failing else ("means something else", "mean something else")
    return f"{', '.join(listed)}{more} {verbs[len(names) > 1]} on TF2"
