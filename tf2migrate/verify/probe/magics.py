"""The few IPython magics that later cells depend on. The rest, and shell lines, are skipped."""

import ast
import os
import runpy
import shlex
import sys
from typing import Any, Dict, List

SUPPORTED = ("%cd", "%env", "%run", "%%writefile")


class ReplaceMagics(ast.NodeTransformer):
    """Turns each name of underscores that stands for a magic into a call of `run_magic`."""

    def __init__(self, text_by_line: Dict[str, str]) -> None:
        self._text_by_line = text_by_line

    def visit_Name(self, node: ast.Name) -> ast.AST:
        text = self._text_by_line.get(str(node.lineno))
        if text is None or node.id.strip("_") or not isinstance(node.ctx, ast.Load):
            return node
        call = ast.parse("__run_magic__({!r})".format(text), mode="eval").body
        for part in ast.walk(call):
            ast.copy_location(part, node)
        return call


def run_magic(text: str) -> List[Any]:
    first_line, _, body = text.partition("\n")
    magic, _, rest = first_line.strip().partition(" ")
    words = shlex.split(rest) if magic in SUPPORTED else []
    if not words:
        return []
    if magic == "%cd":
        os.chdir(os.path.expanduser(words[-1]))
        sys.path.insert(0, os.getcwd())
    elif magic == "%env":
        setting = rest.replace("=", " ", 1).split(None, 1)
        if len(setting) == 2:
            os.environ[setting[0]] = setting[1].strip()
    elif magic == "%run":
        sys.argv = words
        results = runpy.run_path(words[0], run_name="__main__")
        vars(sys.modules["__main__"]).update((name, results[name]) for name in results if not name.startswith("__"))
    else:
        with open(words[-1], "ab" if "-a" in words else "wb") as file:
            file.write((body if isinstance(body, bytes) else body.encode()) + b"\n")
    return []
