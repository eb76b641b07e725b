"""A function is still there, but takes its arguments in another order or under other names."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.api import routes
from tf2migrate.api.signature import Signature
from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.tf1.lost_names import current_meanings
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import has_star_arguments


@rule("TFM216", "changed-signature")
def check(module: Module) -> Iterator[Finding]:
    if dialect_of(module) is not Dialect.TF1:
        return
    version = module.settings.target_version
    changed = [name for name in module.names.references if routes.changed_signature(name, version)]
    named: dict[ast.AST, str] = {r.node: name for name in changed for r in module.names.references[name]}
    for node, name in (named | module.memo(current_meanings)).items():
        call, signatures = module.call_of(node), routes.changed_signature(name, version)
        if call and signatures and not is_guarded(module, call):
            yield from _check_call(call, name, *signatures)


def _check_call(call: ast.Call, name: str, old: Signature, new: Signature) -> Iterator[Finding]:
    if any(isinstance(item, ast.Starred) for item in call.args) or len(call.args) > len(old.positional):
        return
    shown = routes.short(name)
    renamed = routes.overrides()["renamed_parameters"].get(name.removeprefix("tensorflow."), {})
    passed = old.positional[: len(call.args)] + [keyword.arg for keyword in call.keywords if keyword.arg]
    lacking = [p for p in passed if p in old.defaults and renamed.get(p, p) not in new.defaults]
    if "_sentinel" in lacking:
        message = f"{shown} now reads its first two arguments as labels and logits, where TF1 refused them"
        yield Finding(call, message, why_no_fix="pass labels= and logits= by name; before TF 1.0 the logits came first")
        return
    if lacking and not new.more_keywords and not _only_renamed(call, old, new):
        advice = f"rewrite the call for its parameters, which are now: {', '.join(new.defaults)}"
        yield Finding(call, f"{shown} no longer takes {lacking[0]}", why_no_fix=advice)
        return
    if lacking:
        return
    order = [renamed.get(parameter, parameter) for parameter in old.positional[: len(call.args)]]
    moved = next((i for i, p in enumerate(order) if new.positional[i : i + 1] != [p]), len(order))
    keywords = {k.arg: renamed[k.arg] for k in call.keywords if k.arg and k.arg in renamed}
    defaults = {} if has_star_arguments(call) else new.changed_defaults(old)
    # A default of None, old or new, leaves the choice to TensorFlow.
    defaults = {
        p: was for p, was in defaults.items() if p not in passed and not {was, new.defaults[p]} & {"None", None}
    }
    if moved < len(order) or keywords or defaults:
        change = "order" if moved < len(order) else "names" if keywords else "defaults"
        fix = partial(_adapt, call, dict(zip(call.args[moved:], order[moved:], strict=True)), keywords, defaults)
        yield Finding(call, f"the {change} of {shown}'s parameters changed", Fix("spell the arguments out", fix))


def _only_renamed(call: ast.Call, old: Signature, new: Signature) -> bool:
    """Whether only positions are used, and each holds a parameter that was renamed where it stood."""
    pairs = list(zip(old.positional[: len(call.args)], new.positional, strict=False))
    in_place = all(was == now or (was not in new.defaults and now not in old.defaults) for was, now in pairs)
    return in_place and len(pairs) == len(call.args) and all(k.arg in new.defaults for k in call.keywords)


def _adapt(
    call: ast.Call, named: dict[ast.expr, str], keywords: dict[str, str], defaults: dict[str, str], edit: Editor
) -> None:
    for value, name in named.items():
        edit.remove_argument(call, value)
        edit.add_argument(call, f"{name}={edit.module.text(value)}")
    for old, new in keywords.items():
        edit.rename_keyword(call, old, new)
    for name, default in defaults.items():
        edit.add_argument(call, f"{name}={default}")
