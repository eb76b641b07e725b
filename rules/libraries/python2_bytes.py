"""Python 2 had one type for text and bytes: files opened in the wrong mode, old pickles, `decode` on a string."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.libraries.file_uses import Content, content_of, needs_bytes, opened_files, reads_lines
from tf2migrate.facts.libraries.library_guards import has_python2_meaning, will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, Stage, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import argument, constant, has_star_arguments, last_word

_PICKLES = ("pickle", "cPickle", "six.moves.cPickle")
_LOADS = [f"{name}.{function}" for name in _PICKLES for function in ("load", "loads")]
_TEXT_METHODS = {"endswith", "find", "index", "lower", "replace", "split", "startswith", "strip"}
_TEXT_CODECS = ("utf8", "ascii", "latin1", "gbk", "gb2312", "gb18030", "iso88591", "cp1252")


@rule("TFM317", "python2-bytes", Stage.PYTHON2)
def check(module: Module) -> Iterator[Finding]:
    yield from _modes(module)
    yield from _features(module)
    for call in module.calls(*_LOADS):
        if len(call.args) == 1 and not call.keywords and has_python2_meaning(module, call):
            fix = Fix("read its strings as Latin-1, which keeps arrays whole", partial(_as_latin_1, call))
            yield Finding(call, "Python 3 refuses a pickle of Python 2's that holds an array or non-ASCII text", fix)
    for call in module.method_calls("decode"):
        if _names_text_codec(module, call) and _may_be_text(call) and has_python2_meaning(module, call):
            fix = Fix("use py2.decode, which lets text through", partial(_decode, call))
            yield Finding(call, "this may be text already, which has no decode in Python 3", fix)
    for call in module.method_calls("encode"):
        is_plain = len(call.args) == 1 and _names_text_codec(module, call)  # an error handler changes the text
        if is_plain and has_python2_meaning(module, call) and not needs_bytes(module, call):
            yield Finding(
                call,
                "this gave a str in Python 2, and bytes are equal to no str",
                Fix("keep the text", partial(_drop_call, call)),
            )


def _modes(module: Module) -> Iterator[Finding]:
    for call, mode in opened_files(module):
        if not will_break(module, call):
            continue
        content = content_of(module, call)
        if "b" not in mode and content is Content.BYTES:
            wanted, problem = mode.replace("t", "").replace("U", "") + "b", "is text, and is used for bytes"
        elif "b" in mode and (content is Content.TEXT or (content is None and _has_text_lines(module, call))):
            wanted, problem = mode.replace("b", ""), "is binary, and is used for text"
        elif "U" in mode:
            wanted, problem = mode.replace("U", ""), "is opened with U, which Python 3.11 dropped"
        else:
            buffering = argument(call, "buffering", 2)
            if "b" not in mode and buffering and constant(module, buffering) == 0:
                fix = Fix("flush each line", partial(Editor.replace, node=buffering, new="1"))
                yield Finding(buffering, "a text file can no longer be unbuffered", fix)
            continue
        wanted = wanted if set(wanted) & set("rwax") else "r" + wanted
        yield Finding(call, f"this file {problem}", Fix(f"open it with {wanted!r}", partial(_open, call, wanted)))


def _features(module: Module) -> Iterator[Finding]:
    for field in module.attributes("bytes_list"):
        item = module.parent(module.parent(field) or field)
        if (
            not isinstance(item, ast.Subscript)
            or isinstance(item.slice, ast.Slice)
            or not has_python2_meaning(module, item)
        ):
            continue
        methods = {last_word(home.parent(use)) for home, use in flow.copies(module, item)}
        if methods & _TEXT_METHODS and "decode" not in methods and not needs_bytes(module, item):
            fix = Fix("decode them", partial(Editor.wrap, node=item, before="", after=".decode()"))
            yield Finding(item, "a feature's bytes are used as text", fix)


def _has_text_lines(module: Module, call: ast.Call) -> bool:
    """Code that decodes what it reads, or compares it with bytes, knows that it has bytes."""
    if not has_python2_meaning(module, call) or not reads_lines(module, call):
        return False
    nodes = list(ast.walk(module.function(call) or module.tree))
    has_bytes = any(isinstance(node, ast.Constant) and isinstance(node.value, bytes) for node in nodes)
    return not has_bytes and not any(isinstance(node, ast.Attribute) and node.attr == "decode" for node in nodes)


def _names_text_codec(module: Module, call: ast.Call) -> bool:
    codec = constant(module, call.args[0]) if call.args and not has_star_arguments(call) else None
    is_text = isinstance(codec, str) and codec.lower().replace("-", "").replace("_", "") in _TEXT_CODECS
    return is_text and not module.symbol(call.func)


def _may_be_text(call: ast.Call) -> bool:
    match call.func:
        case ast.Attribute(value=ast.Call(func=ast.Attribute(attr="encode" | "numpy" | "tobytes"))):
            return False
    return True


def _open(call: ast.Call, mode: str, edit: Editor) -> None:
    if argument(call, "mode", 1) or call.keywords:
        edit.set_keyword(call, "mode", edit.string(mode), 1)
    else:
        edit.add_argument(call, edit.string(mode))


def _as_latin_1(call: ast.Call, edit: Editor) -> None:
    edit.add_argument(call, f"encoding={edit.string('latin1')}")


def _decode(call: ast.Call, edit: Editor) -> None:
    assert isinstance(call.func, ast.Attribute)
    start, end = edit.module.span(call.func)
    edit.insert(start, edit.name("tf1_support.py2.decode", call) + "(")
    dot = edit.module.source.text.rindex(".", start, end)
    edit.replace_range(dot, edit.module.source.text.index("(", end) + 1, ", ")
    edit.claim(call)


def _drop_call(call: ast.Call, edit: Editor) -> None:
    assert isinstance(call.func, ast.Attribute)
    dot = edit.module.source.text.rindex(".", *edit.module.span(call.func))
    edit.replace_range(dot, edit.module.span(call)[1], "")
