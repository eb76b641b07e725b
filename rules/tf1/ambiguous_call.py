"""Code is valid on TF1 and TF2 with different results, and the evidence for which was meant is missing or mixed."""

import ast
from collections.abc import Iterator

from tf2migrate.facts.era import evidence
from tf2migrate.facts.era.dialect import dialect_of, verdict_at
from tf2migrate.facts.graphs.mode import has_graph_switch
from tf2migrate.rule import Dialect, Finding, Module, doubts, rule
from tf2migrate.semantic.values import argument, dotted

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
            if (
                len(call.args) >= least
                and module.qualname(call.func) == name
                and verdict_at(module, call).dialect is not Dialect.TF1
            ):
                yield from _report(module, call, name.replace("tensorflow", "tf", 1), difference)
    if module.references("tensorflow", "keras") and dialect_of(module) is Dialect.UNKNOWN:
        for test in evidence.variable_comparisons(module):
            if not has_graph_switch(module.project, module.path):
                yield from doubts(
                    module, test, "this compares variables by identity on TF1, and by their elements on TF2"
                )


def _report(module: Module, call: ast.Call, shown: str, difference: str) -> Iterator[Finding]:
    second = argument(call, "rate", 1)
    if isinstance(second, ast.BinOp) and "keep" in ast.unparse(second.right):
        return  # `1 - keep_prob`, as someone who had TF2 in mind writes it
    message = f"{shown} may change its result: {difference}"
    if conflict := _conflict_within(module):
        advice = f"{conflict}. If TF1's is meant, write {shown.replace('tf', 'tf.compat.v1', 1)}"
        yield Finding(call, message, why_no_fix=advice)
    else:
        is_hinted = second is not None and "keep" in (dotted(second) or "").lower()
        yield from (each._replace(note=each.note and not is_hinted) for each in doubts(module, call, message))


def _conflict_within(module: Module) -> str | None:
    dialect = dialect_of(module)
    if dialect is Dialect.COMPAT and module.project.fact(module.path, evidence.needs_removed_package):
        return "this file has been partly moved to compat.v1, and still needed TF1 to run"
    if dialect is Dialect.TF2 and module.project.fact(module.path, evidence.has_tf1_names):
        return "this file has names that only TF1 has, and code that only TF2 runs"
    return None
