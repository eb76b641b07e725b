"""What in a file gives other results than on the Keras that it was written for, according to the sweep's table."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from tf2migrate.api import keras_results, keras_table
from tf2migrate.api.keras_results import Origin, Target, Verdict
from tf2migrate.api.keras_table import Api
from tf2migrate.facts.era.dialect import Dialect, dialect_of, runs_eagerly
from tf2migrate.facts.keras.keras_choices import choice_causes
from tf2migrate.facts.keras.keras_conditions import may_hold
from tf2migrate.facts.keras.keras_evidence import written_for_keras2
from tf2migrate.facts.keras.keras_sites import Site, sites
from tf2migrate.facts.models.keras_uses import Cause, keras_uses, near_keras
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.facts.packaging.pins import nearest_pins
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.programs import program_has
from tf2migrate.semantic.values import argument

# These compute nothing, or have rules of their own.
_NEEDS_NO_MEASURE = frozenset(
    """CuDNNGRU CuDNNLSTM CustomObjectScope Progbar clear_session custom_object_scope deserialize get get_custom_objects
    get_file get_session get_source_inputs get_uid load_data load_model model_from_json model_to_dot name_scope
    plot_model register_keras_serializable save_model serialize set_epsilon set_floatx set_image_data_format
    set_learning_phase set_random_seed set_session""".split()  # noqa: SIM905
)
# The sweep's Keras 2 is today's tf_keras. The releases that programs were written for did this as TF1 did.
_CHANGED_LATE = "restore_best_weights=True, no stop"
# Where Keras 2.3.1 answers the sweep's probes as another version does, and not as 2.2. The first match counts.
_KERAS23_IS_LIKE = {
    "losses.cosine": Origin.STANDALONE,
    "metrics.accuracy": Origin.STANDALONE,
    **dict.fromkeys(("losses.", "metrics.", "backend.binary_crossentropy", "Model.compile"), Origin.TF1),
    **dict.fromkeys(("backend.batch_dot", "layers.Dot"), Origin.KERAS2),
}
_ABOUT_MEANS = ("a short last batch", "a metric of the whole batch")


class Difference(NamedTuple):
    site: Site
    condition: str
    verdict: Verdict
    origin: Origin

    @property
    def what(self) -> str:
        name = self.site.name.removeprefix("layers.").replace("backend.", "K.")
        # The number that the sweep tried, and the data that it tried it on, say nothing about this call.
        condition = re.sub(r"=[\d(\[].*", "=", self.condition)
        return name if condition in ("default", "by name") or condition.startswith("rank") else f"{name} ({condition})"


def origin_of(module: Module) -> Origin | None:
    """The Keras that the file was written for, unless it may be Keras 3."""
    if not near_keras(module) or not written_for_keras2(module):
        return None
    if dialect_of(module) is not Dialect.TF1:
        return Origin.KERAS2
    return _tf1_origin(module)


def differences(module: Module, target: Target) -> Iterator[Difference]:
    """For each site, every condition that may hold there and was not measured as equal."""
    origin = origin_of(module)
    return _differences(module, origin, target) if origin else iter(())


def differences_if_tf1(module: Module, target: Target) -> Iterator[Difference]:
    """What else would differ, if a file for some Keras 2 turned out to be for TF1's."""
    known = {each.site for each in differences(module, target)}
    found = _differences(module, _tf1_origin(module), target)
    return (each for each in found if each.site not in known and each.verdict is Verdict.FIXED and _is_silent(each))


def _is_silent(difference: Difference) -> bool:
    """Whether it changes training, and no other rule has its own doubt about it."""
    return difference.condition.startswith(
        ("saturated", "training", "zero weights", "shared", "mask", "moved images", "pop")
    ) or difference.site.name.startswith("Layer.")


def _tf1_origin(module: Module) -> Origin:
    return Origin.STANDALONE if program_says(module, "import keras", "import tf_keras") else Origin.TF1


def is_for_keras23(module: Module) -> bool:
    """Whether a TF1 program's standalone Keras is the last that ran there, by a pin or by its optimizers' keywords."""
    pins = nearest_pins(module.project, module.path, "keras")
    if pins and not any(pin.allows(version) for pin in pins for version in ("2.2.4", "2.2.5")):
        return any(pin.allows_from("2.3") for pin in pins)
    return program_has(module, _shows_keras23, "keras")


def _differences(module: Module, origin: Origin, target: Target) -> Iterator[Difference]:
    for site in sites(module):
        for condition, (verdict, source) in _verdicts(module, site, origin, target).items():
            if verdict is not Verdict.EQUAL and may_hold(module, site, condition) and not is_guarded(module, site.node):
                yield Difference(site, condition, verdict, source)


def measured_causes(module: Module) -> Iterator[Cause]:
    """What is not known to give its old results on Keras 3."""
    origin = origin_of(module)
    if origin is None:
        return
    yield from choice_causes(module, origin)
    on_keras2 = {each[:2]: each.verdict for each in differences(module, Target.KERAS2)}
    for each in differences(module, Target.KERAS3):
        is_no_better = each.verdict is Verdict.DIFFERS and on_keras2.get(each[:2]) in (Verdict.DIFFERS, Verdict.RAISES)
        if each.verdict is not Verdict.FIXED and not is_no_better:
            problem = "raises" if each.verdict is Verdict.RAISES else "gives other results"
            yield Cause(each.site.node, each.what, f"{problem} on Keras 3")
    for site in sites(module):
        is_exempt = site.leaf in _NEEDS_NO_MEASURE or site.name.startswith("datasets.")
        if not is_exempt and not keras_results.verdicts(site.name, origin, Target.KERAS3) and _is_old(site.name):
            yield Cause(site.node, site.name, "is not known to give the same results on Keras 3")


def measured_graph_cause(module: Module) -> Cause | None:
    """What only graph mode computes as TF1 did. A mean that is merely logged is not worth the move."""
    if origin_of(module) in (None, Origin.KERAS2) or runs_eagerly(module):
        return None
    for each in differences(module, Target.KERAS2):
        is_lost = each.verdict is not Verdict.FIXED and not any(word in each.condition for word in _ABOUT_MEANS)
        in_graph = keras_results.verdicts(each.site.name, each.origin, Target.GRAPH).get(each.condition)
        if is_lost and in_graph is Verdict.EQUAL:
            return Cause(each.site.node, each.what, "gives its old results only in graph mode")
    return None


def _verdicts(module: Module, site: Site, origin: Origin, target: Target) -> dict[str, tuple[Verdict, Origin]]:
    if origin is Origin.STANDALONE and is_for_keras23(module):
        origin = next((like for start, like in _KERAS23_IS_LIKE.items() if site.name.startswith(start)), origin)
    found = {key: (verdict, origin) for key, verdict in keras_results.verdicts(site.name, origin, target).items()}
    if origin is Origin.KERAS2:
        # Standalone Keras had its long life before TF2, and a callback that reads a batch's logs wants that batch's.
        is_standalone = program_says(module, "import keras") and dialect_of(module) is not Dialect.TF2
        on_tf1 = keras_results.verdicts(site.name, Origin.STANDALONE, target)
        for condition in on_tf1.keys() & {_CHANGED_LATE, *["batch logs", "moved images"] * is_standalone}:
            found[condition] = on_tf1[condition], Origin.STANDALONE
    return found


def _is_old(name: str) -> bool:
    entry = keras_table.exact(name)
    return entry is not None and entry.is_in(Api.KERAS2, Api.KERAS2_V1)


def _shows_keras23(module: Module) -> bool:
    for use in keras_uses(module):
        call = module.call_of(use.node)
        if use.root == "keras" and use.home.startswith("optimizers.") and call and argument(call, "learning_rate"):
            return True
    return False
