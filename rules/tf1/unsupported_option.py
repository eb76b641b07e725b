"""A call passes an option that the support module standing in for it doesn't have."""

import ast
from collections.abc import Iterator

from tf2migrate.api import support_modules
from tf2migrate.api.support_modules import PACKAGE, Options
from tf2migrate.facts.tf1.lost_names import current_meanings
from tf2migrate.rule import Finding, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import argument, constant

_UNKNOWN = object()
_ESTIMATORS = (f"{PACKAGE}.estimator", f"{PACKAGE}.tpu")


@rule("TFM215", "unsupported-option")
def check(module: Module) -> Iterator[Finding]:
    for node, name in module.memo(current_meanings).items():
        call = module.call_of(node) if name.startswith(PACKAGE + ".") else None
        if call is None:
            continue
        yield from _check_call(module, call, name)
        for home, holder in flow.copies(module, call) if name.rpartition(".")[2][0].isupper() else ():
            method = module.parent(holder) if home is module else None
            if isinstance(method, ast.Attribute) and (method_call := module.call_of(method)):
                yield from _check_call(module, method_call, f"{name}.{method.attr}")


def _check_call(module: Module, call: ast.Call, name: str) -> Iterator[Finding]:
    options = support_modules.options(name)
    if options is None:
        return
    if name.startswith(_ESTIMATORS) and module.settings.target_version != "2.15":
        advice = "drop the option if the program can do without it, or use --target-version 2.15 for the real Estimator"
    else:
        advice = f"drop the option if the program can do without it, or add it to your copy in {PACKAGE}/"
    for at, option in _refused(module, call, options):
        yield Finding(at, f"{name} doesn't support {option}", why_no_fix=advice)
    if name.endswith(".TPUEstimator") and _asks_for_tpu(module, call, options):
        advice = "pass use_tpu=False to run on this machine, or use --target-version 2.15 for a real TPU"
        yield Finding(
            call.func, f"{name} can't run on a TPU, which use_tpu=True (the default) asks for", why_no_fix=advice
        )


def _passed(call: ast.Call, name: str, options: Options) -> ast.expr | None:
    order = options.signature.positional
    return argument(call, name, order.index(name) if name in order else None)


def _refused(module: Module, call: ast.Call, options: Options) -> Iterator[tuple[ast.AST, str]]:
    signature = options.signature
    if not signature.more_positional and not any(isinstance(item, ast.Starred) for item in call.args):
        for extra in call.args[len(signature.positional) :][:1]:
            yield extra, f"more than {len(signature.positional)} positional arguments"
    for keyword in call.keywords:
        if keyword.arg and keyword.arg not in signature.defaults and not signature.more_keywords:
            yield keyword, f"the option {keyword.arg}"
    for name in options.unsupported:
        value = _passed(call, name, options)
        if value and repr(constant(module, value, _UNKNOWN)) != signature.defaults.get(name):
            yield value, f"the option {name}"


def _asks_for_tpu(module: Module, call: ast.Call, options: Options) -> bool:
    value = _passed(call, "use_tpu", options)
    return constant(module, value) is True if value else all(keyword.arg for keyword in call.keywords)
