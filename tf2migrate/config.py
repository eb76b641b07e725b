"""Settings, from `[tool.tf2migrate]` and the command line, and the project root that they belong to."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tf2migrate.errors import UsageError, unknown

TARGET_VERSIONS = ("2.15", "2.22")
SOURCE_VERSIONS = ("tf1", "tf2")
_ROOT_MARKERS = (".git", "pyproject.toml", "setup.py", "setup.cfg")


class Settings(NamedTuple):
    root: Path
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    from_version: str | None = None
    target_version: str = "2.22"
    native: bool = False
    run: tuple[str, ...] = ()
    python: str | None = None
    timeout: float | None = None
    era: tuple[tuple[str, str], ...] = ()  # a pattern of paths, and "tf1" or "tf2"
    link: tuple[str, ...] = ()
    tf1_with: tuple[str, ...] = ()


# Setting -> (field, what its value must be).
_SETTINGS: dict[str, tuple[str, Any]] = {
    "select": ("select", list),
    "ignore": ("ignore", list),
    "exclude": ("exclude", list),
    "from": ("from_version", SOURCE_VERSIONS),
    "era": ("era", dict),
    "target-version": ("target_version", TARGET_VERSIONS),
    "native": ("native", bool),
    "run": ("run", list),
    "python": ("python", str),
    "timeout": ("timeout", float),
    "link": ("link", list),
    "tf1-with": ("tf1_with", list),
}


def load_settings(paths: Sequence[Path], overrides: Mapping[str, Any]) -> Settings:
    """Options given on the command line win, except that `ignore`, `exclude` and `era` add to the configured ones."""
    start = _common_folder(paths)
    root, values = _project_root(start), {}
    for folder in (start, *start.parents):
        table = _read_table(folder / "pyproject.toml")
        if table is not None:
            root, values = folder, _validated(table, folder / "pyproject.toml")
        if table is not None or (folder / ".git").exists():
            break
    for field, value in overrides.items():
        values[field] = values.get(field, ()) + value if field in ("ignore", "exclude", "era") else value
    return Settings(root, **values)


def _common_folder(paths: Sequence[Path]) -> Path:
    folders = [path if path.is_dir() else path.parent for path in map(Path.absolute, paths)]
    return Path(os.path.commonpath([os.path.realpath(folder) for folder in folders or [Path.cwd()]]))


def _project_root(start: Path) -> Path:
    too_wide = {Path.home(), *Path.home().parents}
    for folder in (start, *start.parents):
        if folder not in too_wide and any((folder / marker).exists() for marker in _ROOT_MARKERS):
            return folder
    here = Path.cwd()
    if start.is_relative_to(here) and here not in too_wide and any(here.glob("*.py")):
        return here
    while (start / "__init__.py").exists() and (start.parent / "__init__.py").exists():
        start = start.parent
    return start


def _read_table(path: Path) -> Any:
    if not path.is_file():
        return None
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        tools = tomllib.loads(path.read_text(encoding="utf-8-sig")).get("tool")
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8, as TOML must be: {error}") from error
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"{path} can't be read as TOML: {error}") from error
    return tools.get("tf2migrate") if isinstance(tools, dict) else None


def _validated(table: Any, path: Path) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise UsageError(f"{path}: tool.tf2migrate must be a table")
    values: dict[str, Any] = {}
    for key, value in table.items():
        if key not in _SETTINGS:
            raise UsageError(f"{path}: {unknown('setting', key, _SETTINGS)}")
        field, expected = _SETTINGS[key]
        wanted = _mismatch(value, expected)
        if wanted:
            raise UsageError(f"{path}: '{key}' must be {wanted}, not {value!r}")
        values[field] = tuple(value.items() if expected is dict else value) if expected in (list, dict) else value
    if os.sep in values.get("python", ""):
        values["python"] = str(path.parent / os.path.expanduser(values["python"]))
    return values


def _mismatch(value: Any, expected: Any) -> str | None:
    if expected is list:
        return None if isinstance(value, list) and all(isinstance(v, str) for v in value) else "a list of strings"
    if expected is dict:
        is_table = isinstance(value, dict) and all(era in SOURCE_VERSIONS for era in value.values())
        return None if is_table else 'a table such as {"old/*.py" = "tf1"}'
    if expected is float:
        return None if type(value) in (int, float) and value > 0 else "a positive number of seconds"
    if isinstance(expected, tuple):
        return None if value in expected else " or ".join(f'"{choice}"' for choice in expected)
    return None if isinstance(value, expected) else {bool: "true or false", str: "a string"}[expected]
