"""A dataset computed an element when it was asked for, and TF2 reads ahead in a thread."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.era.dialect import ran_on_tf1
from tf2migrate.facts.graphs.pipelines import ON_DEMAND, Pipeline, pipelines
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.programs import others_use, program_uses


@rule("TFM224", "dataset-read-ahead")
def check(module: Module) -> Iterator[Finding]:
    for pipeline in pipelines(module):
        if not ran_on_tf1(module):
            return
        if not pipeline.says_when_to_read and (harm := _harm(module, pipeline)):
            fix = Fix("read it on demand", partial(_on_demand, pipeline.source))
            yield Finding(pipeline.source, f"TF2 reads this dataset ahead, so {harm}", fix)


def _harm(module: Module, pipeline: Pipeline) -> str | None:
    if pipeline.sees_changes:
        return "an element misses what the program has changed since the last step"
    has_two_readers = len(module.method_calls("get_next")) > 1 or others_use(module, "get_next")
    # A pipeline with a function in it didn't survive that on TF1 either.
    if has_two_readers and not pipeline.has_functions and program_uses(module, "OutOfRangeError"):
        return "it ends for good if another iterator of the same step runs out"
    return None


def _on_demand(source: ast.Call, edit: Editor) -> None:
    edit.wrap(source, edit.name(ON_DEMAND, source) + "(", ")")
