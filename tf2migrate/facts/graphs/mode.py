"""Whether a program builds graphs or runs eagerly."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from pathlib import Path

from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project
from tf2migrate.semantic.syntax import position
from tf2migrate.semantic.values import words_in

GRAPH_SWITCHES = ("tensorflow.disable_v2_behavior", "tensorflow.disable_eager_execution")
EAGER_SWITCHES = (
    "tensorflow.enable_eager_execution",
    "tensorflow.enable_v2_behavior",
    "tensorflow.contrib.eager.enable_eager_execution",
    "tf1_support.eager.enable_eager_execution",
)
SESSIONS = tuple(
    f"tensorflow.{name}"
    for name in (
        "Session", "InteractiveSession", "get_default_session", "train.MonitoredSession",
        "train.MonitoredTrainingSession", "train.SingularMonitoredSession", "train.Supervisor",
    )
)  # fmt: skip
_PLACEHOLDERS = ("tensorflow.placeholder", "tensorflow.placeholder_with_default", "tensorflow.sparse_placeholder")
_GRAPH_API = (
    *SESSIONS,
    *_PLACEHOLDERS,
    *(
        f"tensorflow.{name}"
        for name in (
            "GraphKeys", "add_to_collection", "estimator", "get_collection", "get_default_graph", "get_variable",
            "get_variable_scope", "global_variables", "global_variables_initializer", "gradients", "hessians",
            "initialize_all_variables", "layers", "make_template", "nn.bidirectional_dynamic_rnn", "nn.dynamic_rnn",
            "nn.rnn_cell", "nn.static_rnn", "reset_default_graph", "summary.FileWriter", "summary.merge",
            "summary.merge_all", "train.Saver", "train.import_meta_graph", "train.start_queue_runners",
            "trainable_variables", "variable_scope", "contrib.layers", "contrib.legacy_seq2seq", "contrib.rnn",
            "contrib.seq2seq", "contrib.slim", "contrib.tpu",
        )
    ),
)  # fmt: skip
_GRAPH_METHODS = ("test_session", "cached_session", "make_initializable_iterator")
TRACERS = (
    "tensorflow.function",
    "tensorflow.contrib.eager.defun",
    "tf1_support.eager.defun",
    "tf1_support.retrace.function",
)
_OPENS_OWN_GRAPH = ("as_default", "wrap_function", "Estimator", "TestCase", "function", "map")


def graph_uses(module: Module) -> list[ast.AST]:
    """Where the file uses API that belongs to graphs and Sessions."""
    uses: list[ast.AST] = [r.node for r in module.references(*_GRAPH_API) if not isinstance(r.node, ast.alias)]
    if module.references("tensorflow.test.TestCase"):
        uses += module.method_calls("session", "evaluate")
    return sorted([*uses, *module.method_calls(*_GRAPH_METHODS)], key=position)


def builds_graph(module: Module) -> bool:
    return _uses_graph(module) or _any(module.project, module.project.program(module.path)[1:], _uses_graph)


def has_graph_switch(project: Project, path: Path) -> bool:
    """Whether the program, as the user has it, turns eager execution off."""
    program = project.graph.circle(path)
    return project.memo(
        (has_graph_switch, id(program)), lambda: _any(project, program, _turns_eager_off, "disable_", "traced")
    )


def is_traced(project: Project, path: Path) -> bool:
    """Whether `--native` has made steps of the module's program, which trace it as a graph and need no switch."""
    return _any(project, project.graph.users(path), _traces_its_model, "traced")


def enables_eager(project: Project, path: Path) -> bool:
    """Whether the module is part of any TF1 program that turns eager execution on."""
    switchers = project.memo(
        enables_eager,
        lambda: [other for other in project.graph.files if _any(project, [other], _turns_eager_on, "enable_")],
    )
    if _any(project, [path], _turns_eager_on, "enable_"):
        return True
    if not switchers:
        return False
    users = project.graph.users(path)
    on_import = project.graph.used(path)
    return any(user in switchers for user in users) or _any(
        project, [other for other in on_import if other in switchers], _turns_eager_on_when_imported
    )


def switches_eager_by_choice(project: Project, path: Path) -> bool:
    """Whether the module runs Sessions unless an `if` turns eager execution on, so that it must start in a graph."""
    return _any(project, [path], _chooses_mode, "enable_")


def looks_eager(project: Project, path: Path) -> bool:
    return _any(project, [path], _looks_eager, "GradientTape", ".numpy", "function", ".fit")


def could_run_on_tf1(module: Module) -> bool:
    """For a file with eager-only code: whether TF1 could have got to it, eagerly or inside a graph."""
    project, path = module.project, module.path
    return _any(
        project, project.graph.users(path), _runs_tf1_graphs, "Session", "placeholder(", ".contrib"
    ) or enables_eager(project, path)


def crashes_eagerly(project: Project, path: Path) -> bool:
    """Whether the module certainly builds on the default graph while nothing turns eager execution off."""
    own = project.fact(path, _default_graph_uses)
    if not own or has_graph_switch(project, path):
        return False
    program = project.program(path)
    if "at import" in own:
        return not _any(project, program, _imports_under_session)
    may_have_graph = _any(project, program, _may_open_graph, *_OPENS_OWN_GRAPH)
    return (
        not may_have_graph
        and _any(project, program, _opens_session)
        and not _any(project, program, _builds_under_session)
    )


def opens_graph(module: Module, statement: ast.AST) -> bool:
    """Whether this is a `with` that makes some graph the default one."""
    items = [item.context_expr for item in statement.items] if isinstance(statement, ast.With) else []
    return any(
        isinstance(item, ast.Name) or module.called(item) in SESSIONS or "as_default" in words_in(item)
        for item in items
    )


def _any(project: Project, paths: Iterable[Path], fact: Callable[[Module], bool], *words: str) -> bool:
    """Parses only the files that mention one of the words, or else TensorFlow."""
    return project.any_has(paths, fact, *words or ("tensorflow", "tf."))


def _looks_eager(module: Module) -> bool:
    return bool(
        module.references("tensorflow.GradientTape", "tensorflow.function") or module.method_calls("numpy", "fit")
    )


def _may_open_graph(module: Module) -> bool:
    is_named = any(
        word.endswith(("as_default", "wrap_function", "Estimator", "TestCase")) for word in module.vocabulary
    )
    return is_named or bool(module.references(*TRACERS) or module.method_calls("map"))


def _uses_graph(module: Module) -> bool:
    return bool(graph_uses(module))


def _runs_tf1_graphs(module: Module) -> bool:
    references = module.references(*SESSIONS, *_PLACEHOLDERS, "tensorflow.contrib")
    return any(not reference.via_compat for reference in references)


def _turns_eager_off(module: Module) -> bool:
    return bool(module.calls(*GRAPH_SWITCHES)) or _traces_its_model(module)


def _traces_its_model(module: Module) -> bool:
    return bool(module.references("tf1_support.traced"))


def _turns_eager_on(module: Module) -> bool:
    return bool(module.calls(*EAGER_SWITCHES))


def _turns_eager_on_when_imported(module: Module) -> bool:
    return any(module.statement(call) in module.tree.body for call in module.calls(*EAGER_SWITCHES))


def _chooses_mode(module: Module) -> bool:
    calls = module.calls(*EAGER_SWITCHES)
    conditions = [module.enclosing(call, ast.If) for call in calls]
    is_optional = all(condition and "__name__" not in words_in(condition.test) for condition in conditions)
    return bool(calls) and is_optional and _opens_session(module)


def _opens_session(module: Module) -> bool:
    return bool(module.calls(*SESSIONS))


def _default_graph_uses(module: Module) -> set[str]:
    names = [*_PLACEHOLDERS, *(["tensorflow.global_variables_initializer"] if _opens_session(module) else [])]
    calls = [
        call for call in module.calls(*names) if not any(opens_graph(module, outer) for outer in module.ancestors(call))
    ]
    return {"in a function" if module.function(call) else "at import" for call in calls}


def _imports_under_session(module: Module) -> bool:
    imports = module.nodes(ast.Import, ast.ImportFrom)
    return any(opens_graph(module, outer) for statement in imports for outer in module.ancestors(statement))


def _builds_under_session(module: Module) -> bool:
    """Whether a `with Session()` calls project code, which then builds on that Session's graph."""
    blocks = [block for block in module.nodes(ast.With) if opens_graph(module, block)]
    calls = (node for block in blocks for node in ast.walk(block) if isinstance(node, ast.Call))
    methods = {function.name for function in module.nodes(ast.FunctionDef)}
    return any(module.definition(call.func) or getattr(call.func, "attr", None) in methods for call in calls)
