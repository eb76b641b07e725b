"""TF1 code loads a frozen graph, checkpoint or SavedModel, which `tf2migrate convert` can turn into a Keras model."""

from collections.abc import Iterator

from tf2migrate.facts.graphs.frozen_loaders import IMPORT_GRAPH
from tf2migrate.facts.tf1 import floor
from tf2migrate.rule import Finding, Module, rule

_LOADERS = {
    **dict.fromkeys(IMPORT_GRAPH, "a frozen graph"),
    "tensorflow.train.import_meta_graph": "a checkpoint's graph",
    "tensorflow.saved_model.loader.load": "a TF1 SavedModel",
    "tensorflow.contrib.predictor.from_saved_model": "a TF1 SavedModel",
}


@rule("TFM137", "model-file-load")
def check(module: Module) -> Iterator[Finding]:
    calls = module.calls(*_LOADERS)
    if calls and floor.needs_compat_import(module):
        advice = "`tf2migrate convert FILE --to DIR` makes a Keras 3 model of it that you can train"
        yield Finding(calls[0], f"this loads {_LOADERS[module.called(calls[0]) or '']}; {advice}", note=True)
