"""A TF1-era recurrent layer computes something else now, because its defaults changed."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.keras_calls import add
from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.keras.keras_choices import chosen_recurrent_layers, is_called_elsewhere, is_inspected
from tf2migrate.facts.keras.keras_differences import is_for_keras23
from tf2migrate.facts.keras.keras_evidence import written_for_keras2
from tf2migrate.facts.keras.keras_optimizers import is_standalone
from tf2migrate.facts.keras.keras_version import is_keras2, on_keras2
from tf2migrate.facts.models.keras_uses import V1_KERAS, Use, all_keras_calls, keras_uses
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, doubts, rule
from tf2migrate.semantic.values import argument, constant, has_star_arguments

_GATED = re.compile(r"layers\.(?:LSTM|GRU|ConvLSTM\dD)(?:Cell)?$")
_WAS = {
    "recurrent_activation": "hard_sigmoid gates",
    "reset_after": "reset_after=False",
    "implementation": "a dropout mask for each gate",
}
_HARD_SIGMOID = "tf1_support.keras_compat.hard_sigmoid"


@rule("TFM424", "keras-recurrent-default")
def check(module: Module) -> Iterator[Finding]:
    for use in keras_uses(module):
        if not isinstance(use.node, ast.alias) and _GATED.match(use.home):
            yield from _defaults(module, use)
    for use, call in all_keras_calls(module):
        if use.home in ("layers.LSTM", "layers.GRU") and _trips_cudnn(module, call) and not is_keras2(module, use):
            fix = Fix("pass use_cudnn=False", partial(add, call, {"use_cudnn": "False"}))
            yield Finding(call, "Keras 3 raises as it tries cuDNN with a dropout mask for each gate", fix)
    for layers in chosen_recurrent_layers(module) if dialect_of(module) is Dialect.TF1 else ():
        message = "this may give an LSTM or a GRU, whose defaults have changed since TF1"
        yield _from_v1(module, layers, "layers", message)
    if "hard_sigmoid" in module.source.text and written_for_keras2(module):
        for use, call in all_keras_calls(module):
            for value in (*call.args, *(keyword.value for keyword in call.keywords)):
                is_named = constant(module, value) == "hard_sigmoid"
                if (is_named or module.keras_symbol(value) == "activations.hard_sigmoid") and not is_keras2(
                    module, use
                ):
                    message = "hard_sigmoid was 0.2 x + 0.5, and on Keras 3 is x / 6 + 0.5"
                    yield Finding(value, message, Fix("use Keras 2's function", partial(_old_function, value)))


def _defaults(module: Module, use: Use) -> Iterator[Finding]:
    holder = module.parent(use.node)
    is_partial = isinstance(holder, ast.Call) and module.called(holder) == "functools.partial"
    call = holder if isinstance(holder, ast.Call) and is_partial else module.call_of(use.node)
    is_convolutional = use.home.startswith("layers.Conv")
    if (use.root == V1_KERAS or is_convolutional) and is_keras2(module, use):
        return  # these still have the old defaults
    lost, gates = [], 7 if is_convolutional else 2
    has_new_gates = not is_convolutional and is_standalone(module, use) and is_for_keras23(module)
    if not has_new_gates and not (
        call and (argument(call, "inner_activation") or argument(call, "recurrent_activation", gates + is_partial))
    ):
        lost.append("recurrent_activation")
    if "GRU" in use.home and not (call and argument(call, "reset_after")):
        lost.append("reset_after")
    had_several_masks = not (has_new_gates or is_convolutional)
    if call and had_several_masks and _drops_only_inputs(module, call) and not argument(call, "implementation"):
        lost.append("implementation")
    is_base = isinstance(holder, ast.ClassDef)
    if not lost or not (call or is_base or _is_chosen_class(module, use)):
        return
    leaf = use.home.removeprefix("layers.")
    message = f"{leaf} had {' and '.join(_WAS[name] for name in lost)} by default on TF1, and no longer has"
    if dialect_of(module) is Dialect.TF1 or (is_convolutional and written_for_keras2(module)):
        if is_base:
            yield _from_v1(module, use.node, use.home, message)
        elif call is None and is_inspected(module, use.node):
            why = f"the program also asks which class this is; pass {' and '.join(lost)} where it is called"
            yield Finding(use.node, message, why_no_fix=why)
        else:
            # Its * arguments may set them too, and then win over a partial's.
            plain = call if call and not has_star_arguments(call) else None
            yield Finding(use.node, message, Fix("pass the old defaults", partial(_pass_defaults, use, plain, lost)))
    else:
        yield from doubts(module, use.node, message)


def _drops_only_inputs(module: Module, call: ast.Call) -> bool:
    """With recurrent dropout, Keras still takes the old implementation by itself."""
    rate = argument(call, "dropout")
    return bool(rate and constant(module, rate, ...) and not constant(module, argument(call, "recurrent_dropout")))


def _trips_cudnn(module: Module, call: ast.Call) -> bool:
    is_old = constant(module, argument(call, "implementation")) == 1 and not argument(call, "use_cudnn")
    return is_old and _drops_only_inputs(module, call) and written_for_keras2(module)


def _from_v1(module: Module, node: ast.AST, home: str, message: str) -> Finding:
    if on_keras2(module) and not (is_standalone(module) and is_for_keras23(module)):
        return Finding(node, message, Fix("take TF1's from compat.v1", partial(_spell_v1, node, home)))
    return Finding(node, message, why_no_fix="pass the old defaults wherever such a layer is made")


def _is_chosen_class(module: Module, use: Use) -> bool:
    """`RNN = layers.LSTM`, to be called later. A name that only ever holds this class is followed to its calls."""
    holder = module.parent(use.node)
    if isinstance(holder, ast.Assign) and isinstance(name := holder.targets[0], ast.Name):
        calls = [read for read in module.uses(name) if module.call_of(read)]
        return any(module.keras_symbol(read) is None for read in calls)
    return isinstance(holder, ast.IfExp | ast.Dict) or is_called_elsewhere(module, use.node)


def _spell_v1(node: ast.AST, home: str, edit: Editor) -> None:
    edit.replace(node, edit.name(f"{V1_KERAS}.{home}", node))


def _pass_defaults(use: Use, call: ast.Call | None, lost: list[str], edit: Editor) -> None:
    values = {"reset_after": "False", "implementation": "1"}
    if "recurrent_activation" in lost:
        keras2 = is_keras2(edit.module, use)
        values["recurrent_activation"] = edit.string("hard_sigmoid") if keras2 else edit.name(_HARD_SIGMOID, use.node)
    keywords = [f"{name}={values[name]}" for name in lost]
    if "implementation" in lost and not (is_keras2(edit.module, use) or use.home.endswith("Cell")):
        keywords.append("use_cudnn=False")
    if call is None:
        edit.wrap(use.node, f"{edit.name('functools.partial', use.node)}(", f", {', '.join(keywords)})")  # type: ignore[arg-type]
    for keyword in keywords if call else ():
        assert call is not None
        edit.add_argument(call, keyword)


def _old_function(value: ast.expr, edit: Editor) -> None:
    edit.replace(value, edit.name(_HARD_SIGMOID, value))
