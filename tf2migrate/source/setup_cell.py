"""The cell that lets a migrated notebook run alone: it installs missing packages and writes missing support files."""

import re

HEADER = "# @title Set-up for running this notebook on its own, as on Colab\n"
_PREAMBLE = HEADER + "import importlib.util\nimport pathlib"
_IMPORT_NAMES = {"pillow": "PIL", "protobuf": "google.protobuf", "absl-py": "absl", "scikit-learn": "sklearn"}
_WRITER = """def write_if_missing(name, text):
    path = pathlib.Path(name)
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        importlib.invalidate_caches()"""
_IMPORT = """# Imported now, so that it survives a `%cd`. The folder changed to may have more of its modules.
import tf1_support
tf1_support.__path__.append("tf1_support")"""


def extended(source: str, files: dict[str, str], packages: list[str]) -> str:
    """Adds what the cell lacks. What is there stays, since its owner may have edited it."""
    blocks = [source or _PREAMBLE]
    for package in sorted(packages):
        name = re.split(r"[^\w.-]", package)[0]
        test = f'if importlib.util.find_spec("{_IMPORT_NAMES.get(name, name.replace("-", "_"))}") is None:'
        if test not in source:
            argument = name if name == package else f'"{package}"'
            blocks.append(f"{test}\n    %pip install --quiet {argument}")
    if files and "def write_if_missing(" not in source:
        blocks.append(_WRITER)
    for path, text in sorted(files.items()):
        call = f'write_if_missing("{path}", '
        if call not in source:
            blocks.append(f"{call}{_literal(text)})")
    if files and "\nimport tf1_support\n" not in source:
        blocks.append(_IMPORT)
    return "\n\n".join(blocks)


def _literal(text: str) -> str:
    return "'''\\\n" + text.replace("\\", "\\\\").replace("'''", r"\'\'\'").removesuffix("\n") + "\n'''"
