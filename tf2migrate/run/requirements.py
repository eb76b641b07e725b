"""Keeping a project's requirements and its list of packages in step with its migrated code."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from tf2migrate.api import oldest_releases
from tf2migrate.facts.era.dialect import Dialect, has_tf1_code, is_being_migrated, verdict_of
from tf2migrate.facts.packaging.manifests import Manifest, reread
from tf2migrate.facts.packaging.pin import Pin
from tf2migrate.facts.packaging.pins import TENSORFLOW, manifests
from tf2migrate.run import support_files
from tf2migrate.run.changes import Change
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.run.file_jobs import check_file
from tf2migrate.run.packages import packages_used
from tf2migrate.run.registry import enabled_rules, rules_for_later
from tf2migrate.semantic.import_graph import SUPPORT_PACKAGE, scan_imports
from tf2migrate.semantic.project import Project
from tf2migrate.source.discover import discover
from tf2migrate.source.noqa import names_code
from tf2migrate.source.text import Edit, Location, Source, in_order, splice

_PIN, _DEPENDENCY = ("TFM307", "tensorflow-1-pin"), ("TFM323", "old-dependency")
_MOST_BUILDS = 10


class Updates(NamedTuple):
    changes: list[Change]
    fixed: list[Diagnostic]
    remaining: list[Diagnostic]


class _Item(NamedTuple):
    diagnostic: Diagnostic
    edit: Edit | None = None


def findings(project: Project) -> list[Diagnostic]:
    items = (item for _, manifest in _manifests(project) for item in _pins(project, manifest, is_migrating=False))
    return [item.diagnostic for item in items]


def updates(project: Project, changed: Mapping[Path, Source], support_folders: set[Path]) -> Updates:
    """What the lists need once these files are changed, and the support package is in these folders."""
    result = Updates([], [], [])
    for folder, on_disk in _manifests(project):
        manifest = reread(on_disk, changed[on_disk.path].to_bytes()) if on_disk.path in changed else on_disk
        changed_here = [path for path in changed if path.is_relative_to(folder)]
        is_migrating = any(verdict_of(project, path).dialect in (Dialect.TF1, Dialect.COMPAT) for path in changed_here)
        items = _pins(project, manifest, is_migrating)
        if any(item.edit for item in items) and (unfinished := _unfinished(project, folder)):
            items = [_declined(item, unfinished) for item in items]
        elif changed_here or any(item.edit for item in items):
            items += _missing(project, folder, manifest, changed, items)
        items += _unshipped(folder, manifest, support_folders)
        items = [item for item in items if _is_wanted(project, item.diagnostic)]
        result.fixed.extend(item.diagnostic for item in items if item.edit)
        result.remaining.extend(item.diagnostic for item in items if not item.edit)
        if edits := in_order(item.edit for item in items if item.edit):
            texts = on_disk.text, splice(manifest.text, edits)
            before, after = (text.encode("utf-8", "surrogateescape") for text in texts)
            result.changes.append(Change(manifest.path, before, after))
    return result


def _pins(project: Project, manifest: Manifest, is_migrating: bool) -> list[_Item]:
    version = project.settings.target_version
    own = [pin for pin in manifest.pins if pin.package in TENSORFLOW]
    if any(pin.major == 2 for pin in own):
        return [item for item in _dependencies(project, manifest, False) if _is_wanted(project, item.diagnostic)]
    items = []
    for pin in (pin for pin in own if pin.major == 1 or is_migrating):
        problem = "asks for TensorFlow 1" if pin.major == 1 else f"may not install TensorFlow {version}"
        wanted = pin.spelled(
            "tensorflow-cpu" if pin.package == "tensorflow-cpu" else "tensorflow", _tested(pin, version)
        )
        items.append(_replaced(_PIN, manifest, pin, f"this line {problem}", f"ask for {wanted}", wanted))
    items += _dependencies(project, manifest, any(pin.major == 1 for pin in own))
    if obstacle := _obstacle(manifest):
        items = [_declined(item, obstacle) for item in items]
    return [item for item in items if _is_wanted(project, item.diagnostic)]


def _tested(pin: Pin, version: str) -> str:
    """No later release, since the support package and compat.v1 were only run on this one."""
    major, minor = version.split(".")
    return f"=={version}.*" if pin.is_exact or version == "2.15" else f">={version},<{major}.{int(minor) + 1}"


def _dependencies(project: Project, manifest: Manifest, is_for_tf1: bool) -> Iterator[_Item]:
    for pin in manifest.pins:
        words = manifest.text[pin.start : pin.end] + pin.joint[-1:]
        oldest = oldest_releases.OLDEST.get(pin.package, ("0", "0"))[project.settings.target_version == "2.15"]
        unpinned = pin.spelled(words[: len(pin.package)], "")
        if is_for_tf1 and oldest_releases.TIED_TO_TENSORFLOW.fullmatch(pin.package) and pin.is_capped:
            message = f"{words} was chosen to suit TensorFlow 1"
            yield _replaced(_PIN, manifest, pin, message, "let TensorFlow choose the version", unpinned)
        elif is_for_tf1 and pin.package == "python" and not pin.allows(oldest_releases.PYTHON):
            wanted = pin.spelled("python", ("=" if manifest.is_conda else "~") + oldest_releases.PYTHON)
            yield _replaced(_PIN, manifest, pin, f"TensorFlow 2 doesn't run on {words}", "ask for a newer one", wanted)
        elif oldest != "0" and not pin.allows_from(oldest) and (is_for_tf1 or _has_tf1_code(project)):
            message = f"{words} doesn't run beside TensorFlow {project.settings.target_version}"
            item = _replaced(_DEPENDENCY, manifest, pin, message, "take the current release", unpinned)
            advice = f"ask for {oldest} or later, and check the code against that release's changes"
            yield item if pin.package in oldest_releases.MIGRATED else _reported(item, advice)
        elif pin.package in oldest_releases.BACKPORTS and (is_for_tf1 or _has_tf1_code(project)):
            found = _at(_DEPENDENCY, manifest, pin, f"{pin.package} is only for Python 2")
            if "python_version" not in found.line:
                yield _Item(found._replace(why_no_fix="remove it"))


def _missing(
    project: Project, folder: Path, manifest: Manifest, changed: Mapping[Path, Source], planned: list[_Item]
) -> Iterator[_Item]:
    version = project.settings.target_version
    own = [pin for pin in manifest.pins if pin.package in TENSORFLOW]
    if not own and not _is_main_list(project, folder, manifest):
        return
    missing = sorted(_needed_packages(project, folder, changed) - {pin.package for pin in manifest.pins})
    found = Diagnostic(manifest.path, *_PIN, f"the migrated code needs {', '.join(missing)}")
    obstacle = _obstacle(manifest)
    edited = {item.edit.start for item in planned if item.edit}
    if own and not any(pin.start in edited or pin.allows_from(version) for pin in own):
        obstacle = obstacle or f"first move its TensorFlow to {version}"
    if missing and manifest.add_requirements and not obstacle:
        yield _Item(found._replace(fix="add to the requirements"), manifest.add_requirements(missing))
    elif missing and not (obstacle and any(item.diagnostic.code == found.code for item in planned)):
        yield _Item(found._replace(why_no_fix=obstacle or "add them beside TensorFlow"))


def _unshipped(folder: Path, manifest: Manifest, support_folders: set[Path]) -> Iterator[_Item]:
    owners = {support.parent.name for support in support_folders if support.is_relative_to(folder)}
    missing = sorted({f"{name}.{SUPPORT_PACKAGE}" for name in manifest.shipped if name in owners} - {*manifest.shipped})
    if missing and manifest.add_shipped:
        found = Diagnostic(manifest.path, *_PIN, f"an install would leave out {missing[0]}", fix="list it")
        yield _Item(found, manifest.add_shipped(missing))


def _is_main_list(project: Project, folder: Path, manifest: Manifest) -> bool:
    """Whether new packages go here although it doesn't list TensorFlow: no file beside it does."""
    beside = (pin for other in manifests(project, folder) for pin in other.pins)
    is_main = manifest.path.name == "requirements.txt" or (manifest.path.suffix != ".txt" and manifest.add_requirements)
    return bool(is_main) and not any(pin.package in TENSORFLOW for pin in beside)


def _obstacle(manifest: Manifest) -> str | None:
    if "--hash" in manifest.text:
        return "the file has hashes, so change what it is generated from, and generate it again"
    if manifest.is_conda and sum(pin.has_build for pin in manifest.pins) > _MOST_BUILDS:
        return "the file names exact builds, so make a new environment and export that"
    return "the file is a link; change the one that it points to" if manifest.path.is_symlink() else None


def _unfinished(project: Project, folder: Path) -> str | None:
    """The pin may be all that marks the other files as TF1 code, so it goes last."""
    root = project.settings.root
    for path in sorted(set(discover([folder], root, project.settings.exclude)) - set(project.selected)):
        is_waiting = project.mentions(path, "tensorflow", "keras", "tf.") or not has_tf1_code(project)
        if is_waiting and verdict_of(project, path).dialect is Dialect.TF1:
            return f"{path.relative_to(root)} is still TensorFlow 1 code; run fix on the whole project"
    later = rules_for_later(project.settings)
    for path in sorted(path for path in project.selected if later and path.is_relative_to(folder)):
        for found in check_file(project.load, later, path)[0]:
            if found.fix and not found.changes_results:
                problem = f"{path.relative_to(root)} still needs {found.code}, which this run leaves out"
                return f"{problem}; apply it, or put it in the `ignore` setting"
    return None


def _has_tf1_code(project: Project) -> bool:
    module = next(filter(None, map(project.module, sorted(project.selected))), None)
    return module is not None and is_being_migrated(module)


def _needed_packages(project: Project, folder: Path, changed: Mapping[Path, Source]) -> set[str]:
    """Of all the folder's code, since some of it may have been migrated by an earlier run."""
    version = project.settings.target_version
    packages: set[str] = set()
    modules: set[str] = set()
    after = Project(project.settings, project.selected, changed)
    for path in (path for path in {*project.graph.files, *project.selected} if path.is_relative_to(folder)):
        text = (after if path in changed else project).code(path)
        packages |= packages_used(text, version) - {"scipy", "pillow"}
        modules.update(name for line in scan_imports(text) for name in support_files.imported_modules(line))
    texts = map(support_files.module_text, support_files.with_their_imports(sorted(modules)))
    return packages | packages_used("\n".join(texts), version)


def _manifests(project: Project) -> Iterator[tuple[Path, Manifest]]:
    """Those in the folders that hold the selected code, up to the root, each with the folder that it is for."""
    root = project.settings.root
    parents = {path.parent for path in project.selected}
    for folder in sorted({above for own in parents for above in (own, *own.parents) if above.is_relative_to(root)}):
        for manifest in manifests(project, folder):
            if manifest.path.parent == folder or manifest.path.parent not in parents:
                yield folder, manifest


def _replaced(rule: tuple[str, str], manifest: Manifest, pin: Pin, message: str, title: str, text: str) -> _Item:
    return _Item(_at(rule, manifest, pin, message)._replace(fix=title), Edit(pin.start, pin.end, text))


def _declined(item: _Item, obstacle: str) -> _Item:
    return _reported(item, f"it should be {item.edit.text}, but {obstacle}") if item.edit else item


def _reported(item: _Item, advice: str) -> _Item:
    return _Item(item.diagnostic._replace(fix=None, why_no_fix=advice))


def _at(rule: tuple[str, str], manifest: Manifest, pin: Pin, message: str) -> Diagnostic:
    text = manifest.text
    number, start = text.count("\n", 0, pin.start) + 1, text.rfind("\n", 0, pin.start) + 1
    line = text[start:].splitlines()[0].encode("utf-8", "replace").decode()
    first, last = Location(number, pin.start - start + 1), Location(number, pin.end - start + 1)
    return Diagnostic(manifest.path, *rule, message, first, last, line, offset=pin.start)


def _is_wanted(project: Project, found: Diagnostic) -> bool:
    is_enabled = any(rule.code == found.code for rule in enabled_rules(project.settings))
    return is_enabled and not names_code(found.line, found.code)
