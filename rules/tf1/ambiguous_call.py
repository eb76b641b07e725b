"""A call is valid on TF1 and TF2 with different results, and the evidence for which was meant conflicts."""

import ast
from collections.abc import Iterator

from tf2migrate.facts.era import evidence
from tf2migrate.facts.era.dialect import verdict_of
from tf2migrate.rule import Dialect, Finding, Module, rule
from tf2migrate.semantic.values import argument

# Name -> (the positional arguments that it takes to matter, the difference).
_DIFFERENCES = {
    "tensorflow.nn.dropout": (2, "its second argument is the share to keep on TF1, and the share to drop on TF2"),
    "tensorflow.image.resize": (1, "it samples at pixel corners on TF1, and at pixel centres on TF2"),
    "tensorflow.strings.split": (1, "it returns a SparseTensor on TF1, and a RaggedTensor on TF2"),
}


@rule("TFM204", "ambiguous-call")
def check(module: Module) -> Iterator[Finding]:
    for name, (least, difference) in _DIFFERENCES.items():
        for call in module.calls(name):
            conflict = len(call.args) >= least and module.qualname(call.func) == name and _conflict(module)
            if conflict and not _says_rate(module, call):
                shown = name.replace("tensorflow", "tf", 1)
                advice = f"{conflict}. If TF1's is meant, write {shown.replace('tf', 'tf.compat.v1', 1)}"
                yield Finding(call, f"{shown} may change its result: {difference}", why_no_fix=advice)


def _conflict(module: Module) -> str | None:
    dialect, witness = verdict_of(module.project, module.path)
    if dialect is Dialect.UNKNOWN and witness:
        return "this module is used by both TF1 and TF2 code"
    if dialect is Dialect.COMPAT and module.project.fact(module.path, evidence.needs_removed_package):
        return "this file has been partly moved to compat.v1, and still needed TF1 to run"
    if dialect is Dialect.TF2 and module.project.fact(module.path, evidence.has_tf1_names):
        return "this file has names that only TF1 has, and code that only TF2 runs"
    return None


def _says_rate(module: Module, call: ast.Call) -> bool:
    """`1 - keep_prob`, as someone who had TF2 in mind writes it."""
    second = argument(call, "rate", 1)
    return isinstance(second, ast.BinOp) and "keep" in ast.unparse(second.right)
