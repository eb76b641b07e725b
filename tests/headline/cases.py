"""Reads programs/*.txt.

A case starts with `=== name`. Its sections start with `--- FILE.py`, or with one of:

    --- finds CODE...     the codes of these rules that `check` reports, in order (none if left out)
    --- leaves CODE...    those that still need a person after `fix`
    --- has / --- lacks   lines of text that the fixed files do and don't contain
    --- prints            what the original prints on TF 1.15, and the fixed program must print on TF2
    --- corrected         the same for a program with a bug, worked out from what it was meant to do
"""

import re
from pathlib import Path
from typing import NamedTuple

OUR_CODES = re.compile(r"TFM1(0[123]|[13]\d)")


class Case(NamedTuple):
    name: str
    files: dict
    finds: list
    leaves: list
    has: list
    lacks: list
    output: str | None
    same_on_tf1: bool


def parse(name, text):
    _, *parts = re.split(r"^--- (\S+)(.*)\n", text, flags=re.MULTILINE)
    sections = {title: rest.split() or body for title, rest, body in zip(*[iter(parts)] * 3, strict=True)}
    files = {title: body.rstrip("\n") + "\n" for title, body in sections.items() if title.endswith(".py")}
    has, lacks = (sections.get(title, "").strip("\n").splitlines() for title in ("has", "lacks"))
    output = sections.get("prints", sections.get("corrected"))
    return Case(
        name, files, sections.get("finds", []), sections.get("leaves", []), has, lacks, output, "prints" in sections
    )


def read_cases(beside=__file__):
    cases = []
    for path in sorted(Path(beside).with_name("programs").glob("*.txt")):
        _, *parts = re.split(r"^=== (.+)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        cases += [parse(f"{path.stem}: {name}", text) for name, text in zip(parts[::2], parts[1::2], strict=True)]
    return cases
