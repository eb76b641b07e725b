"""Which expressions are Keras models, layers and optimizers."""

from __future__ import annotations

import ast
import re

from tf2migrate.facts.models.keras_uses import called_home, near_keras, use_of
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.semantic import flow
from tf2migrate.semantic.flow import class_of, lineage, origins
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.programs import program_has, program_uses
from tf2migrate.semantic.values import (
    argument,
    constant,
    dotted,
    reads,
    self_class,
    targets,
    value_of,
    words_in,
    writes,
)

MODELS = ("Model", "Sequential", "models.Model", "models.Sequential")
LOADERS = ("models.load_model", "saving.load_model", "models.model_from_json", "models.model_from_yaml")
REMOVED_METHODS = ("fit_generator", "evaluate_generator", "predict_generator", "predict_classes")
TRAINING_METHODS = ("fit", "fit_generator", "train_on_batch")
_HAS_WEIGHTS = re.compile(r"layers\.\w*(?:Dense|Conv|Embedding|LSTM|GRU|RNN|[hrp]Normalization|PReLU|HeadAttention)")
_KEEPS_WIDTH = ("layers.Activation", "layers.Softmax", "layers.Dropout", "layers.BatchNormalization")


def trains(module: Module) -> bool:
    return program_has(module, _trains, "fit", "train")


def _trains(module: Module) -> bool:
    flags = (keyword.value for keyword in module.nodes(ast.keyword) if keyword.arg and keyword.arg.endswith("training"))
    return bool(module.method_calls(*TRAINING_METHODS)) or any(constant(module, flag) is True for flag in flags)


def base_homes(module: Module, definition: ast.AST | None) -> set[str]:
    """The Keras classes that a class derives from, through the project's own classes."""
    classes = lineage(module, definition) if isinstance(definition, ast.ClassDef) else []
    bases: list[tuple[Module, ast.AST]] = [(home, base) for home, each in classes for base in each.bases]
    # A name may be imported from another place for each version.
    bases += [(home, made) for home, base in bases if isinstance(base, ast.Name) for made in home.bindings(base)]
    return {use.home for home, base in bases if (use := use_of(home, base))}


def classes_of(module: Module, node: ast.expr) -> set[str]:
    """The Keras classes or factories that the value may come from."""
    homes = set()
    for owner, origin in origins(module, node):
        if home := called_home(owner, origin):
            homes.add(home)
        elif isinstance(origin, ast.Call) and (found := class_of(owner, origin)):
            homes |= base_homes(*found)
    return homes


def makes_model(home: str) -> bool:
    is_ready = home.startswith("applications.") and home.split(".")[-1][0].isupper()
    return is_ready or home in MODELS or home in LOADERS or home == "models.clone_model"


def makes_layer(home: str) -> bool:
    return home == "Layer" or (home.startswith("layers.") and home[7].isupper() and home != "layers.Input")


def is_model(module: Module, node: ast.expr) -> bool:
    written = dotted(node)
    if written in ("self", "self.model"):
        bases = base_homes(module, module.enclosing(node, ast.ClassDef))
        if any(base in MODELS if written == "self" else base.startswith("callbacks.") for base in bases):
            return True
    if any(map(makes_model, classes_of(module, node))):
        return True
    compiled = [receiver(call) for call in compile_calls(module) if written and dotted(receiver(call)) == written]
    if any(set(writes(module, other)) & set(writes(module, node)) for other in compiled):
        return True
    # Elsewhere, the name may stand for another library's model.
    return bool(compiled) and not _may_be_foreign(module, node)


def _may_be_foreign(module: Module, node: ast.expr) -> bool:
    made = list(origins(module, node))
    return any(owner.called(origin) for owner, origin in made) or program_uses(
        module, "sklearn", "xgboost", "lightgbm", "catboost", "statsmodels"
    )


def overrides(module: Module, node: ast.expr, name: str) -> bool:
    """Whether the value may be of a class of the project's own that defines this method or attribute."""
    own = filter(None, (class_of(*origin) for origin in origins(module, node)))
    return any(
        name in home.index.scopes[each].bindings
        or any(isinstance(use.ctx, ast.Store) and self_class(home, use.value) is each for use in home.attributes(name))
        for start in own
        for home, each in lineage(*start)
    )


def is_layer(module: Module, node: ast.expr) -> bool:
    """Whether this is a layer that is not also a model."""
    for home, made, path, _ in flow.sources(module, node).values:
        match made:
            case ast.Attribute(attr="layers", value=model) if len(path) == 1 and is_model(home, model):
                return True
            case ast.Call(func=ast.Attribute(attr="get_layer")) if not path:
                return True
    return any(map(makes_layer, classes_of(module, node)))


def is_optimizer(module: Module, node: ast.expr) -> bool:
    value = value_of(module, node)
    if isinstance(value, ast.Attribute) and value.attr == "optimizer" and dotted(value.value) != "self":
        return is_model(module, value.value) or (dotted(value.value) or "").endswith("model")
    return any(home.startswith("optimizers.") for home in classes_of(module, node))


def holds_layers(module: Module, holder: ast.AST, outer: tuple[ast.AST, ...] = ()) -> bool:
    """Whether the class keeps Keras layers that have weights in its attributes, itself or through its parts."""
    for call in module.nodes(ast.Call) if holder not in outer and isinstance(holder, ast.ClassDef) else ():
        if not module.contains(holder, call) or not is_stored_on_self(module, call):
            continue
        if _HAS_WEIGHTS.match(home := called_home(module, call)) or makes_model(home):
            return True
        found = module.definition(call.func)
        if found and base_homes(*found) and "add_weight" in words_in(found[1]):
            return True
        if found and holds_layers(*found, (*outer, holder)):
            return True
    return False


def is_stored_on_self(module: Module, call: ast.Call) -> bool:
    match module.statement(call):
        case ast.Assign(targets=[ast.Attribute(value=owner) | ast.Subscript(value=owner)]):
            return (dotted(owner) or "").partition(".")[0] == "self" and not module.call_of(call)
        case ast.Expr(value=ast.Call(func=method)):
            return re.fullmatch(r"self\.\w+\.append", dotted(method) or "") is not None
    return False


def weights_as_flags(module: Module) -> list[ast.Attribute]:
    """`if self.bias:`, where the attribute only ever holds a weight or None."""
    found = []
    for call in module.method_calls("add_weight"):
        for target in targets(module, call) if base_homes(module, module.enclosing(call, ast.ClassDef)) else ():
            stored = [module.assigned(store) for store in writes(module, target)]
            if all(each is call or constant(module, each, ...) is None for each in stored):
                found += [read for read in reads(module, target) if _is_tested(module, read)]
    return [node for node in found if isinstance(node, ast.Attribute)]


def _is_tested(module: Module, node: ast.AST) -> bool:
    match module.parent(node):
        case ast.If(test=test) | ast.IfExp(test=test):
            return test is node
        case ast.UnaryOp(op=ast.Not()) | ast.BoolOp() as holder:
            return _is_tested(module, holder)
    return False


def compile_calls(module: Module) -> list[ast.Call]:
    """Calls shaped like Model.compile, and not like `re.compile` or `torch.compile`."""
    return module.memo(_compile_calls)


def _compile_calls(module: Module) -> list[ast.Call]:
    return [
        call
        for call in module.method_calls("compile")
        if module.qualname(call.func) is None and (argument(call, "optimizer", 0) or argument(call, "loss"))
    ]


def receiver(call: ast.Call) -> ast.expr:
    assert isinstance(call.func, ast.Attribute)
    return call.func.value


def output_units(module: Module, model: ast.expr) -> int | None:
    """The width of a Sequential model's output, where one place builds it and a Dense layer ends it."""
    made = list(origins(module, model))
    if len(made) != 1 or not called_home(*made[0]).endswith("Sequential"):
        return None
    owner, creation = made[0]
    assert isinstance(creation, ast.Call)
    listed = argument(creation, "layers", 0)
    layers = list(listed.elts) if isinstance(listed, ast.List) else []
    for holder in {owner, module}:
        for call in holder.method_calls("add", "pop"):
            if any(origin is creation for _, origin in origins(holder, receiver(call))):
                is_in_line = holder is owner and owner.statement(call) in owner.block(owner.statement(creation))
                layers.append(call.args[0] if is_in_line and call.args else call)
    last = next((layer for layer in reversed(layers) if called_home(owner, layer) not in _KEEPS_WIDTH), None)
    if not isinstance(last, ast.Call) or called_home(owner, last) != "layers.Dense":
        return None
    units = constant(owner, argument(last, "units", 0))
    return units if isinstance(units, int) else None


def removed_method_calls(module: Module) -> list[ast.Call]:
    """Calls of the methods that Keras 3's models lack."""
    calls = module.method_calls(*REMOVED_METHODS, "predict_proba")
    return [call for call in calls if _is_on_model(module, call) and not is_guarded(module, call)]


def _is_on_model(module: Module, call: ast.Call) -> bool:
    assert isinstance(call.func, ast.Attribute)
    if _is_own_method(module, call.func.attr):
        return False
    if is_model(module, call.func.value):
        return True
    # Only Keras has the generator methods, but other libraries have the other two.
    made_by = (owner.called(origin) for owner, origin in origins(module, call.func.value))
    return call.func.attr != "predict_proba" and not any(made_by) and near_keras(module)


def _is_own_method(module: Module, name: str) -> bool:
    project = module.project
    paths = (path for path in project.program(module.path) if project.mentions(path, f"def {name}"))
    return any(name in (project.fact(path, _function_names) or ()) for path in paths)


def _function_names(module: Module) -> set[str]:
    return {function.name for function in module.nodes(ast.FunctionDef)}
