"""An argument that a library's function no longer takes, takes only by name, or needs because its default changed."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from tf2migrate.api.libraries import CALLS
from tf2migrate.edit.moved_names import spell
from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import argument, constant, has_star_arguments

# By the last word of the function's name. None: it changed no result, and can go.
_SUCCESSORS: dict[str, dict[str, str | None]] = {
    "AgglomerativeClustering": {"affinity": "metric"},
    "KMeans": {"n_jobs": None, "precompute_distances": None},
    "boxplot": {"labels": "tick_labels"},
    "histogram2d": {"normed": "density"},
    "histogramdd": {"normed": "density"},
    "precision_recall_curve": {"probas_pred": "y_score"},
    "read_excel": {"sheetname": "sheet_name"},
    "save": {"fix_imports": None},
    "stem": {"use_line_collection": None},
    "use": {"warn": None},
}
# Other rules have these.
_ELSEWHERE = re.compile(
    r"\.(read_\w+ delim_whitespace|\w+ile interpolation|reshape newshape|TSNE n_iter|OneHotEncoder sparse)$"
)
_NOW_ARRAYS = [f"networkx.{name}_matrix" for name in ("adjacency", "laplacian", "normalized_laplacian")]


@rule("TFM322", "library-argument")
def check(module: Module) -> Iterator[Finding]:
    found = [*_by_table(module), *_json_encodings(module), *_hdf5_modes(module), *_sparse_arrays(module)]
    return (each for each in found if isinstance(each.at, ast.AST) and will_break(module, each.at))


def _by_table(module: Module) -> Iterator[Finding]:
    for name in module.names.references:
        is_numpy_1 = name.startswith("numpy.") and module.settings.target_version == "2.15"
        row = None if name.startswith("tensorflow") or is_numpy_1 else CALLS.get(name)
        for call in module.calls(name) if row else ():
            assert row
            refused, by_name, extra = row[0].split(), row[2].split(), call.args[int(row[1]) :]
            if extra and len(extra) <= len(by_name) and not has_star_arguments(call):
                fix = Fix("name them", partial(_name_arguments, dict(zip(by_name, extra, strict=False))))
                yield Finding(extra[0], f"{name} now takes {', '.join(by_name[: len(extra)])} only by name", fix)
            for keyword in call.keywords:
                if keyword.arg in refused and not _ELSEWHERE.search(f"{name} {keyword.arg}"):
                    yield _refused(module, name, call, keyword)


def _refused(module: Module, name: str, call: ast.Call, keyword: ast.keyword) -> Finding:
    old, successors = keyword.arg or "", _SUCCESSORS.get(name.rpartition(".")[2], {})
    message = f"{name} no longer takes {old}"
    if old == "error_bad_lines" and constant(module, keyword.value) is False:
        return Finding(keyword, message, Fix("pass on_bad_lines", partial(_warn_of_bad_lines, keyword)))
    if old not in successors:
        return Finding(keyword, message, why_no_fix="see the library's release notes for what replaced it")
    if new := successors[old]:
        return Finding(
            keyword, message, Fix(f"pass {new}", partial(Editor.rename_keyword, call=call, old=old, new=new))
        )
    return Finding(keyword, message, Fix("leave it out", partial(Editor.remove_argument, call=call, value=keyword)))


def _json_encodings(module: Module) -> Iterator[Finding]:
    """These take any keyword and fail further in, so the table doesn't have them."""
    for call in module.calls("json.load", "json.loads", "json.dump", "json.dumps"):
        for keyword in (keyword for keyword in call.keywords if keyword.arg == "encoding"):
            fix = Fix("leave it out", partial(Editor.remove_argument, call=call, value=keyword))
            yield Finding(keyword, "json no longer takes an encoding", fix)


def _hdf5_modes(module: Module) -> Iterator[Finding]:
    for call in module.calls("h5py.File"):
        uses = (home.parent(use) for home, use in flow.copies(module, call))
        if not argument(call, "mode", 1) and not has_star_arguments(call) and any(map(_writes_hdf5, uses)):
            yield Finding(
                call, "h5py now opens a file only for reading", Fix("pass its old mode", partial(_append, call))
            )


def _writes_hdf5(use: ast.AST | None) -> bool:
    if isinstance(use, ast.Attribute):
        return use.attr.startswith(("create_", "require_"))
    return isinstance(use, ast.Subscript) and not isinstance(use.ctx, ast.Load)


def _sparse_arrays(module: Module) -> Iterator[Finding]:
    for call in module.calls(*_NOW_ARRAYS):
        holder = module.parent(call)
        is_converted = (module.called(holder) or "").startswith("scipy.sparse.") or getattr(
            holder, "attr", ""
        ) == "toarray"
        if not is_converted:
            message = "this is now a sparse array, for which * and ** work by element, and sums have one dimension"
            yield Finding(call, message, Fix("make it a matrix again", partial(_as_matrix, call)))


def _name_arguments(values: dict[str, ast.expr], edit: Editor) -> None:
    text = edit.module.source.text
    for name, value in values.items():
        start = edit.module.span(value)[0]
        while text[:start].rstrip(" \t").endswith("(") and value is not _first_argument(edit.module, value):
            start = text.rindex("(", 0, start)
        edit.insert(start, f"{name}=")


def _first_argument(module: Module, value: ast.expr) -> ast.expr | None:
    call = module.parent(value)
    return call.args[0] if isinstance(call, ast.Call) else None


def _warn_of_bad_lines(keyword: ast.keyword, edit: Editor) -> None:
    edit.replace(keyword, f"on_bad_lines={edit.string('warn')}")


def _append(call: ast.Call, edit: Editor) -> None:
    edit.add_argument(call, f"mode={edit.string('a')}")


def _as_matrix(call: ast.Call, edit: Editor) -> None:
    edit.wrap(call, spell(edit, "scipy.sparse.csr_matrix", call) + "(", ")")
