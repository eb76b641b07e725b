"""Which expressions are Keras models, layers and optimizers."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tf2migrate.facts.models.keras_uses import called_home, program_has, use_of
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.value_flow import class_of, lineage
from tf2migrate.semantic.values import argument, constant, dotted, value_of, writes

MODELS = ("Model", "Sequential", "models.Model", "models.Sequential")
LOADERS = ("models.load_model", "saving.load_model", "models.model_from_json", "models.model_from_yaml")
TRAINING_METHODS = ("fit", "fit_generator", "train_on_batch")
_TRAINS = re.compile(r"\.(?:fit|fit_generator|train_on_batch)\(|training\s*=\s*True")
_HAS_WEIGHTS = re.compile(r"layers\.\w*(?:Dense|Conv|Embedding|LSTM|GRU|RNN|[hrp]Normalization|PReLU|HeadAttention)")
_OTHER_MODELS = re.compile(r"sklearn|xgboost|lightgbm|catboost|statsmodels")
_MOST_STEPS = 6
_KEEPS_WIDTH = ("layers.Activation", "layers.Softmax", "layers.Dropout", "layers.BatchNormalization")


def trains(module: Module) -> bool:
    return program_has(module, _TRAINS)


def origins(module: Module, node: ast.expr, steps: int = _MOST_STEPS) -> Iterator[tuple[Module, ast.expr]]:
    """The expressions that may have made this value, through assignments, parameters and returns."""
    stores = writes(module, node) if steps else []
    found = module.definition(node.func) if steps and isinstance(node, ast.Call) else None
    if found and isinstance(found[1], ast.FunctionDef):
        for value in returned(*found):
            yield from origins(found[0], value, steps - 1)
    elif not stores:
        yield module, node
    for store in stores[:_MOST_STEPS]:
        values = _passed(module, store) if isinstance(store, ast.arg) else [module.assigned(store)]
        for value in filter(None, values):
            yield from origins(module, value, steps - 1)


def returned(module: Module, function: ast.AST) -> list[ast.expr]:
    return [each.value for each in module.nodes(ast.Return) if each.value and module.function(each) is function]


def callers(module: Module, function: ast.AST | None) -> list[ast.Call]:
    """The calls of a plain function by its name."""
    if not isinstance(function, ast.FunctionDef) or isinstance(module.parent(function), ast.ClassDef):
        return []
    return [call for use in module.uses(function) if (call := module.call_of(use))]


def _passed(module: Module, parameter: ast.arg) -> list[ast.expr | None]:
    function = module.enclosing(parameter, ast.FunctionDef)
    if function is None or parameter not in function.args.args:
        return []
    index = function.args.args.index(parameter)
    return [argument(call, parameter.arg, index) for call in callers(module, function)[:_MOST_STEPS]]


def base_homes(module: Module, definition: ast.AST | None, steps: int = _MOST_STEPS) -> set[str]:
    """The Keras classes that a class derives from, through the project's own classes."""
    homes = set()
    for base in definition.bases if steps and isinstance(definition, ast.ClassDef) else ():
        if use := use_of(module, base):
            homes.add(use.home)
        elif found := module.definition(base):
            homes |= base_homes(*found, steps - 1)
    return homes


def classes_of(module: Module, node: ast.expr) -> set[str]:
    """The Keras classes or factories that the value may come from."""
    homes = set()
    for owner, origin in origins(module, node):
        if home := called_home(owner, origin):
            homes.add(home)
        elif isinstance(origin, ast.Call) and (found := owner.definition(origin.func)):
            homes |= base_homes(*found)
    return homes


def makes_model(home: str) -> bool:
    return home in MODELS or home in LOADERS or (home.startswith("applications.") and home.split(".")[-1][0].isupper())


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
    return any(owner.called(origin) for owner, origin in made) or program_has(module, _OTHER_MODELS)


def overrides(module: Module, node: ast.expr, name: str) -> bool:
    """Whether the value may be of a class of the project's own that defines this method or attribute."""
    own = [(module, holder)] if dotted(node) == "self" and (holder := module.enclosing(node, ast.ClassDef)) else []
    own += filter(None, (class_of(owner, origin) for owner, origin in origins(module, node)))
    definition = re.compile(rf"def {name}\b|self\.{name} =")
    return any(definition.search(owner.text(each)) for start in own for owner, each in lineage(*start))


def is_layer(module: Module, node: ast.expr) -> bool:
    """Whether this is a layer that is not also a model."""
    loops = [module.parent(store) for store in writes(module, node)]
    if any(isinstance(loop, ast.For | ast.comprehension) and _is_layer_list(module, loop.iter) for loop in loops):
        return True
    match value_of(module, node):
        case ast.Subscript(value=layers, slice=index) if not isinstance(index, ast.Slice):
            return _is_layer_list(module, layers)
        case ast.Call(func=ast.Attribute(attr="get_layer")):
            return True
    return any(map(makes_layer, classes_of(module, node)))


def _is_layer_list(module: Module, node: ast.expr) -> bool:
    node = node.value if isinstance(node, ast.Subscript) else node
    return isinstance(node, ast.Attribute) and node.attr == "layers" and is_model(module, node.value)


def is_optimizer(module: Module, node: ast.expr) -> bool:
    value = value_of(module, node)
    if isinstance(value, ast.Attribute) and value.attr == "optimizer" and dotted(value.value) != "self":
        return is_model(module, value.value) or (dotted(value.value) or "").endswith("model")
    return any(home.startswith("optimizers.") for home in classes_of(module, node))


def holds_layers(module: Module, holder: ast.AST, steps: int = 3) -> bool:
    """Whether the class keeps Keras layers that have weights in its attributes, itself or through its parts."""
    for call in module.nodes(ast.Call) if steps and isinstance(holder, ast.ClassDef) else ():
        if not module.contains(holder, call) or not is_stored_on_self(module, call):
            continue
        if _HAS_WEIGHTS.match(home := called_home(module, call)) or makes_model(home):
            return True
        found = module.definition(call.func)
        if found and base_homes(*found) and "add_weight" in found[0].text(found[1]):
            return True
        if found and holds_layers(*found, steps - 1):
            return True
    return False


def is_stored_on_self(module: Module, call: ast.Call) -> bool:
    match module.statement(call):
        case ast.Assign(targets=[ast.Attribute(value=owner) | ast.Subscript(value=owner)]):
            return (dotted(owner) or "").partition(".")[0] == "self" and not module.call_of(call)
        case ast.Expr(value=ast.Call(func=method)):
            return re.fullmatch(r"self\.\w+\.append", dotted(method) or "") is not None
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
