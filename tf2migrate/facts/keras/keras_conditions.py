"""Whether a condition of the sweep's table may hold at a site. One that can't be told from the code always may."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable

from tf2migrate.facts.keras.keras_batch_norm import freezes
from tf2migrate.facts.keras.keras_choices import choice_at
from tf2migrate.facts.keras.keras_sites import Site, items
from tf2migrate.facts.keras.keras_unmeasured import own_functions
from tf2migrate.facts.models.keras_models import MODELS, base_homes, output_units, receiver, trains
from tf2migrate.facts.models.keras_uses import all_keras_calls, keras_calls, keras_uses
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.semantic import flow
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.programs import program_has
from tf2migrate.semantic.syntax import COMPREHENSIONS, LOOPS
from tf2migrate.semantic.values import argument, constant, has_star_arguments, last_word, self_class, value_of

_TERM_BREAK = re.compile(r", (?![^(\[]*[)\]])")
_CHOSEN_NAME = re.compile(
    r"(?:dense|conv\dd|lstm|gru|embedding|flatten|dropout|activation|\w+_(?:pooling\dd|\w+ion))_\d+"
)
_BATCH_HOOKS = ("on_batch_end", "on_train_batch_end")
_KNOWN_DIRECTION = ("loss", "acc", "accuracy")
_REGRESSION = ("mae", "mape", "mse", "msle", "mean_", "logcosh", "poisson")
_MOVES = ("height_shift_range", "rotation_range", "shear_range", "width_shift_range", "zoom_range")
OLD_PARAMS = ("batch_size", "do_validation", "metrics", "samples")


def may_hold(module: Module, site: Site, condition: str) -> bool:
    return all(_term_holds(module, site, term) for term in _TERM_BREAK.split(condition))


def _term_holds(module: Module, site: Site, term: str) -> bool:
    keyword, is_argument, tried = term.partition("=")
    if not is_argument:
        return term not in _TESTS or bool(_TESTS[term](module, site))
    given = site.call and argument(site.call, keyword)
    if site.call and given is None and _may_unpack(module, site.call, keyword):
        return not tried.startswith('"') or program_says(module, tried.replace('"', "'"))
    value = constant(module, given, ...)
    is_choice = value is None or isinstance(value, str | bool)
    return given is not None and (not is_choice or repr(value) == tried.replace('"', "'"))


def _may_unpack(module: Module, call: ast.Call, keyword: str) -> bool:
    """Whether the call has `**` settings, in a program that spells this keyword somewhere."""
    return any(each.arg is None for each in call.keywords) and program_says(module, f"{keyword}=", f"'{keyword}'")


def written_loss(module: Module, compile_call: ast.Call) -> ast.expr | None:
    """The loss as its author gave it, inside whatever a fix has wrapped around it."""
    loss = argument(compile_call, "loss", 1)
    while isinstance(loss, ast.Call) and (module.called(loss) or "").startswith("tf1_support.") and loss.args:
        loss = loss.args[0]
    return loss


def loss_names(module: Module, compile_call: ast.Call) -> list[str | None]:
    """The last part of each loss's name, whether it is a string, Keras's function or the support module's."""
    loss = argument(compile_call, "loss", 1)
    named = (constant(module, each) or module.symbol(value_of(module, each)) for each in items(module, loss))
    return [name.rpartition(".")[2] if isinstance(name, str) else None for name in named]


def monitored(module: Module, site: Site) -> object:
    return site.call and constant(module, argument(site.call, "monitor", int(site.leaf == "ModelCheckpoint")))


def reads_validation_data(module: Module) -> bool:
    return program_has(module, _reads_validation_data, ".validation_data")


def reads_old_params(module: Module) -> bool:
    return program_has(module, _reads_old_params, ".params")


def _accuracy_beside(module: Module, site: Site, *starts: str) -> bool:
    names = loss_names(module, site.compiled_by) if site.compiled_by else []
    return bool(names) and all(name and name.startswith(starts) for name in names)


def _units(module: Module, site: Site) -> int | None:
    return output_units(module, receiver(site.compiled_by)) if site.compiled_by else None


def _has_masks(module: Module) -> bool:
    if any(_may_unpack(module, call, "mask_zero") for call in keras_calls(module, "layers.Embedding")):
        return True
    flags = (argument(call, "mask_zero") for _, call in all_keras_calls(module))
    return bool(keras_calls(module, "layers.Masking")) or any(flag and constant(module, flag, ...) for flag in flags)


def trains_embedding(module: Module) -> bool:
    return program_has(module, _trains_embedding, "Embedding") and trains(module)


def _trains_embedding(module: Module) -> bool:
    flags = (argument(call, "trainable") for call in keras_calls(module, "layers.Embedding"))
    return any(constant(module, flag) is not False for flag in flags)


def _has_images(module: Module) -> bool:
    return any(use.home.startswith("layers.") and use.home.endswith(("2D", "3D")) for use in keras_uses(module))


def models_with_several_outputs(module: Module) -> list[ast.Call]:
    def has_several(call: ast.Call) -> bool:
        outputs = items(module, argument(call, "outputs", 1) or argument(call, "output"))
        return len(outputs) > 1 or any(isinstance(value_of(module, each), ast.ListComp) for each in outputs)

    return list(filter(has_several, keras_calls(module, *MODELS)))


def _has_several_outputs(module: Module) -> bool:
    return bool(models_with_several_outputs(module))


def _has_zero_weights(module: Module) -> bool:
    for call in module.method_calls("fit", "fit_generator", "evaluate", "train_on_batch", "test_on_batch", "compile"):
        if _may_unpack(module, call, "sample_weight"):
            return True
        by_class = items(module, argument(call, "class_weight"))
        given = filter(None, (argument(call, name) for name in ("sample_weight", "sample_weight_mode")))
        if any(constant(module, each) == 0 for each in by_class) or any(constant(module, each, ...) for each in given):
            return True
    return False


def _reads_batch_logs(module: Module) -> bool:
    hooks: list[ast.AST] = [each for each in module.nodes(ast.FunctionDef) if each.name in _BATCH_HOOKS]
    for keyword in module.nodes(ast.keyword):
        if keyword.arg in _BATCH_HOOKS:
            hooks.append((module.definition(keyword.value) or (module, value_of(module, keyword.value)))[1])
    for hook in hooks:
        if not isinstance(hook, ast.FunctionDef | ast.Lambda):
            return True
        logs = [parameter.arg for parameter in hook.args.args[-1:]]
        uses = (module.parent(node) for node in ast.walk(hook) if isinstance(node, ast.Name) and node.id in logs)
        if any(isinstance(use, ast.Subscript | ast.Attribute | ast.Call) for use in uses):
            return True
    return False


def _in_callbacks(module: Module, name: str) -> list[ast.Attribute]:
    """The reads of `self.name` in the callbacks that don't set it themselves."""
    found = [node for node in module.attributes(name) if self_class(module, node.value)]
    setting = {module.enclosing(node, ast.ClassDef) for node in found if isinstance(node.ctx, ast.Store)}
    owned = ((node, module.enclosing(node, ast.ClassDef)) for node in found)
    return [
        node
        for node, owner in owned
        if owner not in setting and any(base.startswith("callbacks.") for base in base_homes(module, owner))
    ]


def _reads_validation_data(module: Module) -> bool:
    return bool(_in_callbacks(module, "validation_data"))


def _reads_old_params(module: Module) -> bool:
    statements = (module.statement(node) for node in _in_callbacks(module, "params"))
    return any(getattr(node, "value", None) in OLD_PARAMS for each in statements for node in ast.walk(each))


def _is_shared(module: Module, site: Site) -> bool:
    """Whether an initializer may serve more than one weight."""
    if site.call is None:
        return False
    uses = [(home, node) for home, node in flow.copies(module, site.call) if _goes_to_a_weight(home, node)]
    around = {_repeated_by(home, node) for home, node in (*uses, (module, site.call))}
    return len(uses) > 1 or len(around) > 1


def _repeated_by(module: Module, node: ast.AST) -> tuple[ast.AST | None, ...]:
    """The methods of a layer run once for each, so they count as one place."""
    owner = module.enclosing(node, ast.ClassDef)
    return owner if base_homes(module, owner) else module.function(node), module.enclosing(
        node, *LOOPS, *COMPREHENSIONS
    )


def _goes_to_a_weight(module: Module, node: ast.AST) -> bool:
    holder = module.parent(node)
    return isinstance(holder, ast.keyword) and (holder.arg or "").endswith(("init", "initializer"))


def _has_no_known_direction(module: Module, site: Site) -> bool:
    monitor, mode = monitored(module, site), site.call and argument(site.call, "mode", 4)
    is_automatic = mode is None or constant(module, mode) == "auto"
    return isinstance(monitor, str) and monitor.removeprefix("val_") not in _KNOWN_DIRECTION and is_automatic


def _is_chosen_name(module: Module, site: Site) -> bool:
    name = site.call and constant(module, argument(site.call, "name", 0))
    is_given = any(each.arg == "name" and constant(module, each.value) == name for each in module.nodes(ast.keyword))
    return isinstance(name, str) and _CHOSEN_NAME.fullmatch(name) is not None and not is_given


def _moves_images(module: Module, site: Site) -> bool:
    call = site.call
    return not call or has_star_arguments(call) or bool(call.args) or any(argument(call, name) for name in _MOVES)


def _may_be_symbolic(module: Module, site: Site) -> bool:
    return getattr(module.function(site.node), "name", None) != "call"


def _may_lack_logits(module: Module, site: Site) -> bool:
    """Behind a sigmoid, a loss is computed from the logits, and never sees a probability of exactly 0 or 1."""
    has_logits = site.call is not None and constant(module, argument(site.call, "from_logits")) is True
    return not has_logits and not program_says(module, "'sigmoid'", "sigmoid")


def _has_unknown_loss(module: Module, site: Site) -> bool:
    """Whether the loss may be the name of one that has changed, where the call doesn't show it."""
    for loss in items(module, site.call and argument(site.call, "loss", 1)):
        if constant(module, loss, ...) is not ... or module.symbol(value_of(module, loss)):
            continue
        _, names, is_open = choice_at(module, loss)
        if is_open or any(part in name for name in names for part in ("crossentropy", "hinge", "cosine")):
            return True
    return False


def _has_frozen_regularizer(module: Module) -> bool:
    costs = program_says(module, "kernel_regularizer=", "W_regularizer=", "embeddings_regularizer=")
    return costs and (program_says(module, "trainable=") or freezes(module))


def _is_fed_in_steps(call: ast.Call) -> bool:
    return last_word(call.func).endswith("_generator") or any("steps" in (each.arg or "") for each in call.keywords)


def _has_callbacks(site: Site) -> bool:
    return site.call is not None and argument(site.call, "callbacks") is not None


_TESTS: dict[str, Callable[[Module, Site], object]] = {
    "a metric of the program's own": _has_no_known_direction,
    "a frozen layer's regularizer": lambda module, site: _has_frozen_regularizer(module),
    "a generator": lambda module, site: site.call and _is_fed_in_steps(site.call),
    "a loss chosen at run time": _has_unknown_loss,
    "a metric of the whole batch": lambda module, site: (
        site.call and any(own_functions(module, argument(site.call, "metrics", 2)))
    ),
    "a name that Keras chose": _is_chosen_name,
    "batch logs": lambda module, site: _has_callbacks(site) and program_has(module, _reads_batch_logs, "batch_end"),
    "by name": lambda module, site: site.call is None,
    "class weights": lambda module, site: (
        site.call and (argument(site.call, "class_weight") or _may_unpack(module, site.call, "class_weight"))
    ),
    "embedding": lambda module, site: trains_embedding(module),
    "frozen layers": lambda module, site: freezes(module),
    "integer labels": lambda module, site: _accuracy_beside(module, site, "sparse"),
    "mask": lambda module, site: program_has(module, _has_masks, "Masking", "mask_zero"),
    "metrics": lambda module, site: site.call and argument(site.call, "metrics", 2),
    "moved images": _moves_images,
    "one unit of regression": lambda module, site: (
        _accuracy_beside(module, site, *_REGRESSION) and _units(module, site) in (1, None)
    ),
    "params": lambda module, site: _has_callbacks(site) and reads_old_params(module),
    "rank 4": lambda module, site: not site.name.startswith("layers.") or program_has(module, _has_images, "2D", "3D"),
    "several binary labels": lambda module, site: (
        _accuracy_beside(module, site, "binary") and _units(module, site) != 1
    ),
    "several outputs": lambda module, site: program_has(module, _has_several_outputs, "Model"),
    "shared": _is_shared,
    "sparse input": lambda module, site: program_says(module, "sparse", "sparse=", "csr_matrix"),
    "symbolic tensor": _may_be_symbolic,
    "training": lambda module, site: trains(module),
    "validation_data": lambda module, site: _has_callbacks(site) and reads_validation_data(module),
    "zeros and ones": _may_lack_logits,
    "zero weights": lambda module, site: program_has(module, _has_zero_weights, "_weight"),
}
