"""Keeping a project's requirements in step with its migrated code."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from tf2migrate.facts.era.dialect import Dialect, verdict_of
from tf2migrate.facts.packaging import pins
from tf2migrate.facts.packaging.pins import OTHER_FILES, REQUIREMENT_FILES, TENSORFLOW, Pin
from tf2migrate.run import support_files
from tf2migrate.run.changes import Change
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.run.packages import packages_used
from tf2migrate.run.registry import enabled_rules
from tf2migrate.semantic.import_graph import scan_imports
from tf2migrate.semantic.project import Project
from tf2migrate.source.discover import discover
from tf2migrate.source.text import Edit, Location, Source, splice

CODE, NAME = "TFM307", "tensorflow-1-pin"

# A version of these that was chosen beside TensorFlow 1 can't be installed beside TensorFlow 2.
_TIED_TO_TENSORFLOW = re.compile(
    r"absl-py|flatbuffers|gast|google-pasta|grpcio|h5py|keras|numpy|opt-einsum|pillow|protobuf|scipy|six|tensorboard"
    r"|tensorflow-estimator|tensorflow-probability|termcolor|tf-slim|typing-extensions|werkzeug|wrapt"
)
_USES_TENSORFLOW = re.compile(r"tensorflow|keras|\btf\b")


class Updates(NamedTuple):
    changes: list[Change]
    fixed: list[Diagnostic]
    remaining: list[Diagnostic]


def findings(project: Project) -> list[Diagnostic]:
    """The pins of TensorFlow 1. Those in `setup.py` are found by the rule."""
    if not _is_enabled(project):
        return []
    found = list(_only_reported(project))
    for _, path, text in _files(project, REQUIREMENT_FILES):
        for pin in _outdated(pins.listed_pins(text), project.settings.target_version, is_migrating=False):
            found.append(_pin_finding(path, text, pin, project.settings.target_version, _obstacle(path, text)))
    return found


def updates(project: Project, changed: Mapping[Path, Callable[[], Source]]) -> Updates:
    """What the requirements need once these files are changed."""
    result = Updates([], [], [])
    if not _is_enabled(project):
        return result

    def final_text(path: Path) -> str:
        return changed[path]().text if path in changed else project.text(path)

    result.remaining.extend(_only_reported(project))
    for folder, path, text in _files(project, REQUIREMENT_FILES):
        changed_here = [other for other in changed if other.is_relative_to(folder)]
        edits, diagnostics = _update(project, folder, path, text, changed_here, final_text)
        (result.fixed if edits else result.remaining).extend(diagnostics)
        if edits:
            before, after = (each.encode("utf-8", "surrogateescape") for each in (text, splice(text, edits)))
            result.changes.append(Change(path, before, after))
    return result


def _update(
    project: Project, folder: Path, path: Path, text: str, changed: list[Path], final_text: Callable[[Path], str]
) -> tuple[list[Edit], list[Diagnostic]]:
    """The edits to one requirements file with what they fix, or no edits and what is left to a person."""
    version, listed = project.settings.target_version, pins.listed_pins(text)
    own = [pin for pin in listed if pin.package in TENSORFLOW]
    is_migrating = any(verdict_of(project, other).dialect in (Dialect.TF1, Dialect.COMPAT) for other in changed)
    outdated = _outdated(listed, version, is_migrating)
    if not outdated and not (changed and (own or _is_main_list(folder, path))):
        return [], []
    missing = sorted(_needed_packages(project, folder, final_text) - {pin.package for pin in listed})
    whole_file = Diagnostic(path, CODE, NAME, f"the migrated code needs {', '.join(missing)}")
    obstacle = _obstacle(path, text) or (_unfinished(project, folder) if outdated else None)
    if not outdated and own and not any(pin.allows_from(tuple(map(int, version.split(".")))) for pin in own):
        obstacle = f"first move its TensorFlow to {version}"
    if obstacle:
        reported = [_pin_finding(path, text, pin, version, obstacle) for pin in outdated]
        return [], reported or ([whole_file._replace(why_no_fix=obstacle)] if missing else [])
    edits = [Edit(pin.start, pin.end, pins.wanted_requirement(pin, version)) for pin in outdated]
    fixed = [_pin_finding(path, text, pin, version, None) for pin in outdated]
    for pin in listed if any(pin.major == 1 for pin in outdated) else ():
        if pin.is_capped and _TIED_TO_TENSORFLOW.fullmatch(pin.package):
            edits.append(Edit(pin.start + len(pin.package + pin.extras), pin.end, ""))
            message = f"{text[pin.start : pin.end]} was chosen to suit TensorFlow 1"
            fixed.append(_at(path, text, pin, message)._replace(fix="let TensorFlow choose the version"))
    if missing:
        newline = "\r\n" if "\r\n" in text else "\n"
        lines = missing if not text or text.endswith("\n") else ["", *missing]
        edits.append(Edit(len(text), len(text), newline.join(lines) + newline))
        fixed.append(whole_file._replace(fix="add to the requirements"))
    return sorted(edits, key=lambda edit: edit.start), fixed


def _outdated(listed: list[Pin], version: str, is_migrating: bool) -> list[Pin]:
    """Pins of TensorFlow 1, and once its code has changed, any that may install a version it wasn't migrated for."""
    own = [pin for pin in listed if pin.package in TENSORFLOW]
    if any(pin.major == 2 for pin in own):
        return []

    def is_too_loose(pin: Pin) -> bool:
        return bool(pin.clauses) or version == "2.15" or pin.package == "tensorflow-gpu"

    return [pin for pin in own if pin.major == 1 or (is_migrating and is_too_loose(pin))]


def _is_main_list(folder: Path, path: Path) -> bool:
    """Whether new packages go here although it doesn't list TensorFlow: no file beside it does."""
    beside = (pin for _, text in pins.files_in(folder, REQUIREMENT_FILES) for pin in pins.listed_pins(text))
    return path == folder / "requirements.txt" and not any(pin.package in TENSORFLOW for pin in beside)


def _obstacle(path: Path, text: str) -> str | None:
    if "--hash" in text:
        return "the file has hashes, so change what it is generated from, and generate it again"
    return "the file is a link; change the one that it points to" if path.is_symlink() else None


def _unfinished(project: Project, folder: Path) -> str | None:
    """The pin may be all that marks the other files as TF1 code, so it goes last."""
    root = project.settings.root
    for path in sorted(set(discover([folder], root, project.settings.exclude)) - set(project.selected)):
        if _USES_TENSORFLOW.search(project.text(path)) and verdict_of(project, path).dialect is Dialect.TF1:
            return f"{path.relative_to(root)} is still TensorFlow 1 code; run fix on the whole project"
    return None


def _needed_packages(project: Project, folder: Path, final_text: Callable[[Path], str]) -> set[str]:
    """Of all the folder's code, since some of it may have been migrated by an earlier run."""
    version = project.settings.target_version
    packages: set[str] = set()
    modules: set[str] = set()
    for path in {*project.graph.files, *project.selected}:
        text = final_text(path) if path.is_relative_to(folder) else ""
        packages |= packages_used(text, version) - {"scipy", "pillow"}
        modules.update(name for line in scan_imports(text) for name in support_files.imported_modules(line))
    texts = map(support_files.module_text, support_files.with_their_imports(sorted(modules)))
    return packages | packages_used("\n".join(texts), version)


def _files(project: Project, patterns: tuple[str, ...]) -> Iterator[tuple[Path, Path, str]]:
    """The files in the folders that hold the selected code, up to the root, each with the folder that it is for."""
    root = project.settings.root
    parents = {path.parent for path in project.selected}
    for folder in sorted({above for own in parents for above in (own, *own.parents) if above.is_relative_to(root)}):
        for path, text in pins.files_in(folder, patterns):
            if path.parent == folder or path.parent not in parents:
                yield folder, path, text


def _only_reported(project: Project) -> Iterator[Diagnostic]:
    for _, path, text in _files(project, OTHER_FILES):
        for pin in _outdated(pins.mentioned_pins(text), project.settings.target_version, is_migrating=False):
            yield _pin_finding(path, text, pin, project.settings.target_version, "only requirements files are edited")


def _pin_finding(path: Path, text: str, pin: Pin, version: str, obstacle: str | None) -> Diagnostic:
    problem = "asks for TensorFlow 1" if pin.major == 1 else f"may not install TensorFlow {version}"
    found, wanted = _at(path, text, pin, f"this line {problem}"), pins.wanted_requirement(pin, version)
    if obstacle:
        return found._replace(why_no_fix=f"it should be {wanted}, but {obstacle}")
    return found._replace(fix=f"ask for {wanted}")


def _at(path: Path, text: str, pin: Pin, message: str) -> Diagnostic:
    number, start = text.count("\n", 0, pin.start) + 1, text.rfind("\n", 0, pin.start) + 1
    line = text[start:].splitlines()[0].encode("utf-8", "replace").decode()
    first, last = Location(number, pin.start - start + 1), Location(number, pin.end - start + 1)
    return Diagnostic(path, CODE, NAME, message, first, last, line, offset=pin.start)


def _is_enabled(project: Project) -> bool:
    return any(rule.code == CODE for rule in enabled_rules(project.settings))
