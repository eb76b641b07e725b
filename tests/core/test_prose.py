"""No comment or docstring changes a finding, whatever code it quotes."""

import ast
import io
import random
import re
import tokenize
from pathlib import Path

import pytest

from tests.test_rule_pages import blocks
from tf2migrate.run.registry import all_rules

ROOT = Path(__file__).parents[2]
PAGES = {
    f"{rule.code}-{index}": {"main.py": text}
    for rule in all_rules()
    for index, (kind, text) in enumerate(blocks(rule))
    if kind in ("before", "ok", "reported") and not rule.code.startswith("TFM5")
}
CASES = {
    case.parent.name: {path.name: path.read_text() for path in case.parent.glob("*.py")}
    for case in sorted(ROOT.glob("tests/cases/*/*/main.py"))
}
PROGRAMS = PAGES | CASES


def words_that_the_tool_knows():
    """Every short string of its own source, since any of them may be something that it searches for."""
    trees = (
        ast.parse(path.read_text())
        for top in ("rules", "tf2migrate/facts")
        for path in sorted((ROOT / top).rglob("*.py"))
    )
    texts = {node.value for tree in trees for node in ast.walk(tree) if isinstance(getattr(node, "value", None), str)}
    return " ".join(sorted(text for text in texts if len(text) < 30 and text.isprintable() and "noqa" not in text))


WORDS = re.sub(r'\\|"""', "", words_that_the_tool_knows())
QUOTED = sorted({line for files in PROGRAMS.values() for text in files.values() for line in text.splitlines()})
QUOTED = [line for line in QUOTED if not re.search(r'\\|"""|noqa|coding', line)]


def with_prose(text, rng):
    """A comment on every line, and a docstring of all the tool's words and other programs' code in every block."""
    try:
        tree = ast.parse(text)
    except SyntaxError:
        return text
    lines = text.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type in (tokenize.NEWLINE, tokenize.NL) and token.string:
            lines[token.start[0] - 1] += "  # " + rng.choice(QUOTED)
    blocks = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    for first in (node.body[0] for node in blocks if node.body[0].lineno > node.lineno):
        number = min([first.lineno, *(each.lineno for each in getattr(first, "decorator_list", ()))]) - 1
        code = "\n".join(rng.sample(QUOTED, 60))
        lines[number] = f'{" " * first.col_offset}"""{code}\n"""\n{lines[number]}'
    return '"""' + "\n".join([WORDS, *rng.sample(QUOTED, 600)]) + '\n"""\n' + "\n".join(lines)


def findings(program):
    said = (
        (each.path.name, each.code, each.message, each.fix or "", each.why_no_fix or "") for each in program.check()
    )
    return sorted(re.sub(r"(line |:)\d+", "", " ".join(each)) for each in said)


@pytest.mark.parametrize("name", PROGRAMS)
def test_prose_changes_no_finding(project, name):
    rng, files = random.Random(name), PROGRAMS[name]
    assert findings(project({path: with_prose(text, rng) for path, text in files.items()})) == findings(project(files))
