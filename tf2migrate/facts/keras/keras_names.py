"""Where each Keras name that a file uses has to be taken from, on Keras 2 or on Keras 3."""

from __future__ import annotations

import ast

from tf2migrate.api import keras_table, support_modules
from tf2migrate.api.keras_table import Api
from tf2migrate.api.support_modules import PACKAGE
from tf2migrate.facts.era.dialect import Dialect, dialect_of
from tf2migrate.facts.keras.keras_evidence import written_for_keras2
from tf2migrate.facts.models.keras_uses import KERAS2, PRIVATE, STANDALONE, TF_KERAS, V1_KERAS, Use, keras_uses
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.names import V1
from tf2migrate.semantic.scopes import bound_name

CUDNN = {"layers.CuDNNGRU": "layers.GRU", "layers.CuDNNLSTM": "layers.LSTM"}
DIM_ORDERING = tuple(
    f"backend.{inner}{verb}image_dim_ordering"
    for inner in ("", "common.", "tensorflow_backend.")
    for verb in ("", "set_")
)
# The support modules that offer what Keras lost, by the start of the old name, and whether they need Keras 2.
_STAND_INS = (
    ("backend", "keras_backend", False),
    ("engine.saving", "keras_saving", True),
    ("engine.topology", "keras_saving", True),
    ("initializations", "keras_initializations", True),
    ("layers", "keras_recurrent", True),
    ("legacy.interfaces", "keras_interfaces", False),
    ("legacy.layers", "keras_recurrent", True),
    ("saving.hdf5_format", "keras_saving", True),
    ("utils", "keras_devices", False),
    ("utils", "keras_kernels", False),
    ("wrappers.scikit_learn", "keras_sklearn", False),
    *((start, "keras_merge", True) for start in ("engine", "layers", "legacy.layers", "models")),
)
_WHOLE_STAND_INS = ("engine.saving", "initializations", "legacy.interfaces", "wrappers.scikit_learn")
_BACKEND_IMPORTS = {
    **dict.fromkeys(("control_flow_ops", "functional_ops", "tensor_array_ops", "tf", "tf_ops"), V1),
    "ctc": f"{V1}.nn",
    "np": "numpy",
}
_BUILDS_MODELS = ("", "Input", "Model", "Sequential", "callbacks", "engine", "layers", "models", "optimizers")


def destination(module: Module, use: Use, keras2: bool) -> str | None:
    """The full name to use: the present one if it works, and None if that Keras has nothing for it."""
    present = f"{use.root}.{use.name}".rstrip(".")
    if borrowed := _backends_own(use):
        return borrowed
    entry = keras_table.lookup(use.name)
    if (entry is None or entry.home is None) and (stand_in := _stand_in(use, entry)):
        offered, needs_keras2 = stand_in
        return offered if keras2 or not needs_keras2 else None
    if entry is None and use.root == STANDALONE and "__" not in use.name and written_for_keras2(module):
        return None  # of a release that the table lacks
    if entry is None or use.root not in (STANDALONE, KERAS2, TF_KERAS, V1_KERAS, PRIVATE):
        return present
    rest = use.name.removeprefix(entry.name)
    if use.root == PRIVATE and entry.is_in(Api.PRIVATE):
        # The copy that TF2 still ships can't train, and its layers don't fit the real Keras. Its helpers do work.
        is_helper = use.name.partition(".")[0] not in _BUILDS_MODELS and dialect_of(module) is Dialect.TF2
        if is_helper or entry.home is None:
            return present
    packages = _packages(module, use, keras2, entry)
    if packages[0][0] == use.root and entry.is_in(packages[0][1]):
        return present
    for name in (entry.name, entry.home):
        found = keras_table.exact(name) if name is not None else None
        for package, api in packages:
            if found and found.is_in(api):
                return f"{package}.{name}".rstrip(".") + rest
    return source_name(module, use) if keras2 else None


def source_name(module: Module, use: Use) -> str | None:
    """The name inside Keras 2's own source, for a helper that was never public."""
    entry = keras_table.lookup(use.name)
    package = STANDALONE if module.settings.target_version == "2.15" else KERAS2
    if entry and entry.source:
        return f"{package}.src.{entry.source}{use.name.removeprefix(entry.name)}"
    return f"{package}.src.{use.name}" if entry and entry.is_in(Api.KERAS2_SOURCE) else None


def _backends_own(use: Use) -> str | None:
    """What standalone Keras's backend imported for itself, and programs took from there: `K.tf`."""
    package, _, inner = use.home.partition(".")
    name, dot, rest = inner.partition(".")
    if package != "backend" or name not in _BACKEND_IMPORTS or isinstance(use.node, ast.alias):
        return None
    return _BACKEND_IMPORTS[name] + dot + rest if rest or name in ("np", "tf") else None


def _stand_in(use: Use, entry: keras_table.Entry | None) -> tuple[str, bool] | None:
    name = entry.name if entry else use.name
    for start, home, needs_keras2 in _STAND_INS:
        if name == start and start in _WHOLE_STAND_INS:
            return f"{PACKAGE}.{home}", needs_keras2
        offered = f"{PACKAGE}.{home}.{name.rpartition('.')[2]}"
        if name.startswith(f"{start}.") and support_modules.offers(offered):
            return offered + use.name.removeprefix(name), needs_keras2
    return None


def movable_imports(module: Module) -> list[ast.alias]:
    """The imports from `keras` that work from `tf_keras` too. TFM403 sees to the others."""
    found = {use.node: use for use in keras_uses(module) if use.root == STANDALONE and isinstance(use.node, ast.alias)}
    # `import keras.engine` binds the package, whatever it names.
    missing = (alias for alias, use in found.items() if not _is_in_tf_keras(use))
    stuck = {
        module.statement(alias) for alias in missing if alias.asname or isinstance(module.parent(alias), ast.ImportFrom)
    }
    return [alias for alias in found if module.statement(alias) not in stuck]


def _is_in_tf_keras(use: Use) -> bool:
    """Whether `tf_keras` has the name, spelled as it is."""
    entry = keras_table.lookup(use.name)
    return entry is not None and entry.is_in(Api.KERAS2)


def _packages(module: Module, use: Use, keras2: bool, entry: keras_table.Entry) -> list[tuple[str, Api]]:
    """Where to look, the package in use first."""
    root = TF_KERAS if use.root == PRIVATE else use.root
    if keras2:
        # TFM401 moves the names that tf_keras has; the others go there directly.
        is_left = root == STANDALONE and not entry.is_in(Api.KERAS2) and module.settings.target_version != "2.15"
        root = KERAS2 if is_left else root
        own = (root, Api.KERAS2_V1 if root == V1_KERAS else Api.KERAS2)
        return [own, (V1_KERAS, Api.KERAS2_V1), (KERAS2, Api.KERAS2)]
    if root == STANDALONE:
        return [(STANDALONE, Api.KERAS3), (TF_KERAS, Api.KERAS3_TF)]
    # On Keras 3, compat.v1.keras is an attribute, and no package to import from.
    is_imported = root == V1_KERAS and isinstance(use.node, ast.alias) and use.name != ""
    return [(TF_KERAS if is_imported else root, Api.KERAS3_TF), (STANDALONE, Api.KERAS3)]


def alias_of(module: Module, use: Use) -> ast.alias | None:
    """The import that an expression's first name comes from."""
    node: ast.AST = use.node
    while isinstance(node, ast.Attribute):
        node = node.value
    bindings = module.bindings(node) if isinstance(node, ast.Name) else []
    return bindings[-1] if bindings and isinstance(bindings[-1], ast.alias) else None


def uses_by_alias(module: Module) -> dict[ast.alias | None, list[Use]]:
    found: dict[ast.alias | None, list[Use]] = {}
    for use in keras_uses(module):
        if not isinstance(use.node, ast.alias):
            found.setdefault(alias_of(module, use), []).append(use)
    return found


def is_unused(module: Module, alias: ast.alias) -> bool:
    name = bound_name(alias)
    if alias.name == "*" or name in module.index.loads or module.path.stem == "__init__":
        return False
    return not module.project.graph.is_imported_from(module.path, name)
