"""Each point that a `ScipyOptimizerInterface` tries counts as an update, though the variables take only the last."""

import functools
from typing import Any, Callable

import numpy as np

from . import hooks, stack
from .recorder import Recorder


def install(recorder: Recorder) -> None:
    around = functools.partial(_minimize, recorder)
    recorder.when_imported("scipy.optimize", lambda module: hooks.wrap(module, "minimize", around))


def _minimize(recorder: Recorder, minimize: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    caller = stack.Caller()
    if not recorder.listening or not caller.passes_through(r"/(external_optimizer|tf1_support/scipy_optimizer)\.py$"):
        return minimize(*args, **kwargs)
    recorder.expects_training = True

    def evaluate(point: Any) -> Any:
        with recorder.working():
            recorder.before_update([])
        loss, gradient = args[0](point)
        with recorder.working():
            recorder.note_update(caller.place)
            named = ("loss", loss), ("gradient", gradient), ("weights", point)
            values = [(np.float32(value), {"name": name, "place": caller.place}) for name, value in named]
            recorder.step("scipy", caller.place, True, True, values)
            if recorder.lockstep:
                shared = recorder.lockstep.result(recorder.updates, np.append(gradient, loss))
                loss, gradient = shared[-1], shared[:-1]
        return loss, gradient

    recorder.in_library += 1
    try:
        return minimize(evaluate, *args[1:], **kwargs)
    finally:
        recorder.in_library -= 1
