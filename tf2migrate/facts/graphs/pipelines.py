"""`tf.data` pipelines: where each starts, and what it goes through."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tf2migrate.semantic import flow
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import call_receiving, last_word

ON_DEMAND = "tf1_support.datasets.on_demand"
_GENERATOR = "tensorflow.data.Dataset.from_generator"
_SOURCES = (
    _GENERATOR,
    *(f"tensorflow.data.Dataset.{name}" for name in ("from_tensor_slices", "from_tensors", "list_files", "range")),
    *(f"tensorflow.data.{name}Dataset" for name in ("FixedLengthRecord", "TFRecord", "TextLine")),
)
_WITH_A_FUNCTION = ("filter", "flat_map", "interleave", "map")
_TRANSFORMATIONS = (
    *_WITH_A_FUNCTION, "apply", "batch", "cache", "concatenate", "enumerate", "padded_batch", "prefetch", "repeat",
    "shard", "shuffle", "skip", "take", "unbatch", "window", "with_options",
)  # fmt: skip
_PYTHON_OPS = ("tensorflow.py_func", "tensorflow.py_function", "tensorflow.numpy_function")
_STEP_COUNTERS = {f"tensorflow.train.{name}_global_step" for name in ("create", "get", "get_or_create")}
_VARIABLES = {"tensorflow.Variable", "tensorflow.get_variable", *_STEP_COUNTERS}


@dataclass
class Pipeline:
    module: Module
    source: ast.Call

    @property
    def says_when_to_read(self) -> bool:
        """Whether it is read on demand already, or always asks for read-ahead."""
        if self.module.called(call_receiving(self.module, self.source)) == ON_DEMAND:
            return True
        return any(not _is_conditional(home, call) for home, call in self._through("prefetch"))

    @property
    def has_functions(self) -> bool:
        return bool(self._through(*_WITH_A_FUNCTION))

    @property
    def sees_changes(self) -> bool:
        """Whether an element depends on when it is computed: by Python code, or from a variable."""
        return self.module.called(self.source) == _GENERATOR or any(
            _sees_changes(home, function, set())
            for home, call in self._through(*_WITH_A_FUNCTION)
            for function in (*call.args, *(keyword.value for keyword in call.keywords))[:1]
        )

    @cached_property
    def _stages(self) -> list[flow.Site]:
        return flow.sinks(self.module, self.source, derive=_transformed).sites

    def _through(self, *methods: str) -> list[tuple[Module, ast.Call]]:
        calls = ((home, node) for home, node in self._stages if isinstance(node, ast.Call))
        return [(home, call) for home, call in calls if last_word(call.func) in methods]


def pipelines(module: Module) -> Iterator[Pipeline]:
    return (Pipeline(module, source) for source in module.calls(*_SOURCES))


def _transformed(module: Module, dataset: ast.AST) -> list[ast.AST]:
    holder = module.parent(dataset)
    if isinstance(holder, ast.Attribute) and holder.attr in _TRANSFORMATIONS:
        return [call] if (call := module.call_of(holder)) else []
    call = call_receiving(module, holder if isinstance(holder, ast.Tuple) else dataset)
    return [call] if call and module.called(call) == "tensorflow.data.Dataset.zip" else []


def _is_conditional(module: Module, call: ast.Call) -> bool:
    branch = module.enclosing(call, ast.If, ast.IfExp)
    return branch is not None and module.function(branch) is module.function(call)


def _sees_changes(module: Module, function: ast.expr, seen: set[ast.AST]) -> bool:
    for callee in flow.callees(module, function)[0]:
        if callee.function in seen:
            continue
        seen.add(callee.function)
        home = callee.module
        for node in ast.walk(callee.function):
            if isinstance(node, ast.Call):
                if home.called(node) in (*_PYTHON_OPS, *_STEP_COUNTERS) or _sees_changes(home, node.func, seen):
                    return True
            elif isinstance(node, ast.Name | ast.Attribute) and flow.makers(home, node) & _VARIABLES:
                return True
    return False
