"""Part of an old Keras program computes something else now, and no fix brings its results back."""

from collections.abc import Iterator

from tf2migrate.api.keras_results import Verdict
from tf2migrate.facts.keras.keras_differences import differences, origin_of
from tf2migrate.facts.keras.keras_target import target_of
from tf2migrate.rule import Finding, Module, rule

_WHAT_DIFFERS = {
    "Model.get_layer": "standalone Keras counted its layers from dense_1, and now that is the second; name the layer",
    "Model.compile": "the logged metrics are averaged over the batches in another way",
    "Model.get_weights": "a frozen layer's weights no longer come after the others of a nested model",
    "Model.evaluate": "a short batch now counts for less in the mean loss",
    "Model.fit": "a short batch now counts for less in the logged loss",
    "preprocessing.image.random_shift": "the width's range now moves images up and down; swap the two ranges",
    "losses.CosineSimilarity": "its sign has turned; negate it",
    "losses.cosine_similarity": "its sign has turned; negate it",
    "layers.Dot": "tensors of rank 4 are now crossed on their second axes too; use tf.matmul in a Lambda layer",
}
# These leave what a model learns and predicts as it was.
_ONLY_LOGGED = ("Model.compile", "Model.evaluate", "Model.fit", "Model.get_weights", "metrics.")
_CHANGE_THE_LOSS = ("mask", "a loss chosen at run time")


@rule("TFM430", "keras-other-result")
def check(module: Module) -> Iterator[Finding]:
    if origin_of(module) is None:
        return
    target, seen = target_of(module), set()
    for each in differences(module, target):
        name = each.site.name
        if each.verdict is Verdict.FIXED or each.site.node in seen:
            continue
        seen.add(each.site.node)
        effect = "raises" if each.verdict is Verdict.RAISES else "gives other results"
        message = f"{each.what} {effect} on {target.value}, unlike on {each.origin.value}"
        why = _WHAT_DIFFERS.get(name, "compare the two with `tf2migrate verify`, and adapt the call if it matters")
        if each.verdict is Verdict.DIFFERS and name.startswith(_ONLY_LOGGED) and each.condition not in _CHANGE_THE_LOSS:
            yield Finding(each.site.node, f"{message}: {why}", note=True)
        else:
            yield Finding(each.site.node, message, why_no_fix=why)
