"""Code that makes variables by name, and the scopes around it."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from tf2migrate.semantic.flow import Site, callee
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.programs import program_has, program_quotes, program_uses
from tf2migrate.semantic.values import argument, constant, value_of

_PRIVATE = "tensorflow.python.ops."
VARIABLE = (
    "tensorflow.Variable",
    "tensorflow.contrib.eager.Variable",
    "tf1_support.eager.Variable",
    _PRIVATE + "variables.Variable",
    _PRIVATE + "variables.VariableV1",
    _PRIVATE + "resource_variable_ops.ResourceVariable",
)
GET_VARIABLE = ("tensorflow.get_variable", _PRIVATE + "variable_scope.get_variable")
VARIABLE_SCOPE = ("tensorflow.variable_scope", _PRIVATE + "variable_scope.variable_scope")
MAKE_TEMPLATE = ("tensorflow.make_template", _PRIVATE + "template.make_template")
TEMPLATE_LAYER = "tf1_support.template_layer.TemplateLayer"
TEMPLATE_MODULE = "tf1_support.template.TemplateModule"
KERAS_TEMPLATE = "tf1_support.keras_template.KerasTemplate"
TEMPLATES = (*MAKE_TEMPLATE, TEMPLATE_LAYER, TEMPLATE_MODULE, KERAS_TEMPLATE)

_LAYER_WITH_VARIABLES = re.compile(
    r"(tensorflow\.(contrib\.)?|tf1_support\.|tf_)(layers|slim)\."
    r"(dense|fully_connected|(separable_)?conv(olution)?[123]d(_transpose)?|batch_norm(alization)?|layer_norm)"
)
_LAYER_HOMES = ("tensorflow.layers", "tensorflow.contrib", "tf1_support.layers", "tf1_support.slim", "tf_slim")


def creations(module: Module) -> list[ast.Call]:
    """The calls that make or fetch variables by name: `get_variable`, and the layer functions built on it."""
    layers = {ref.name for ref in module.references(*_LAYER_HOMES) if _LAYER_WITH_VARIABLES.fullmatch(ref.name)}
    return module.calls(*GET_VARIABLE, "tensorflow.get_local_variable", *layers)


def scopes_around(module: Module, node: ast.AST) -> list[ast.Call]:
    """The `variable_scope` calls whose blocks hold the node, within its function, innermost first."""
    found = []
    for outer in module.ancestors(node):
        if isinstance(outer, ast.FunctionDef | ast.ClassDef):
            break
        for item in reversed(outer.items) if isinstance(outer, ast.With) else ():
            opened = value_of(module, item.context_expr)
            if isinstance(opened, ast.Call) and module.called(opened) in VARIABLE_SCOPE and opened is not node:
                found.append(opened)
    return found


def scope_name(call: ast.Call) -> ast.expr | None:
    return argument(call, "name_or_scope", 0)


def reuses(module: Module) -> list[ast.Call]:
    """The calls that ask for variables to be reused, or may."""
    asking = [*module.calls(*VARIABLE_SCOPE), *module.memo(creations)]
    given = [call for call in asking if (reuse := argument(call, "reuse")) and constant(module, reuse, True)]
    return given + module.method_calls("reuse_variables")


def reads_regularizers(module: Module) -> bool:
    names = ("get_regularization_loss", "get_regularization_losses", "REGULARIZATION_LOSSES", "get_total_loss")
    return program_uses(module, *names) or program_quotes(module, "^regularization_losses$", "regularization_losses")


def reads_variable_collections(module: Module) -> bool:
    return program_has(module, _reads_variable_collections, "_variables", "_VARIABLES")


def _reads_variable_collections(module: Module) -> bool:
    lists = (f"tensorflow.{kind}_variables" for kind in ("trainable", "global", "all"))
    return bool(module.references(*lists) or module.attributes("TRAINABLE_VARIABLES", "GLOBAL_VARIABLES"))


def calls_within(holder: ast.AST) -> list[ast.Call]:
    """The calls in a function, lambda or statement, those of the functions nested in it included."""
    return [node for node in ast.walk(holder) if isinstance(node, ast.Call)]


def reached_calls(
    module: Module, start: ast.AST, stop: Callable[[Module, ast.AST], bool] = lambda *_: False
) -> Iterator[Site]:
    """The calls in `start`, and in every project function that it may call or hands on, up to those at `stop`.

    A template's function is left out: it runs under the template.
    """
    seen, pending = {start}, [(module, start)]
    while pending:
        home, holder = pending.pop()
        calls = calls_within(holder)
        templates = [call for call in calls if home.called(call) in TEMPLATES]
        bodies = [body[1] for call in templates if (body := template_body(home, call)) and body[1] is not holder]
        for call in calls:
            if any(home.contains(body, call) for body in bodies):
                continue
            yield Site(home, call)
            handed_on = [given for given in call.args if isinstance(given, ast.Name | ast.Attribute)]
            for expression in () if call in templates else (call.func, *handed_on):
                found = callee(home, expression)
                if found and found.function not in seen and not stop(found.module, found.function):
                    seen.add(found.function)
                    pending.append((found.module, found.function))


def template_body(module: Module, template: ast.Call) -> tuple[Module, ast.AST] | None:
    """The function or lambda that a template wraps."""
    given = argument(template, "func_", 1)
    if given is None:
        return None
    value = value_of(module, given)
    found = None if isinstance(value, ast.Lambda) else callee(module, given)
    return (found.module, found.function) if found else (module, value) if isinstance(value, ast.Lambda) else None


def template_calls(module: Module) -> dict[ast.Call, list[Site]]:
    """For each template that the module makes, the calls that run when it is called."""
    reached: dict[ast.Call, list[Site]] = defaultdict(list)
    for template in module.calls(*TEMPLATES):
        body = template_body(module, template)
        reached[template] = list(reached_calls(*body)) if body else []
    return reached
