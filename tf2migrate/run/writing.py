"""Saving a migration so that any sequence of runs, whole, partial or killed, comes to the same program."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from tf2migrate.facts.era.dialect import has_old_code, has_tf1_code
from tf2migrate.run import originals
from tf2migrate.run.file_jobs import Load, fix_file
from tf2migrate.run.migration import Migration
from tf2migrate.run.originals import Original
from tf2migrate.run.registry import all_rules, enabled_rules, rules_for_later
from tf2migrate.run.save import Outcome, save
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project
from tf2migrate.source.discover import discover
from tf2migrate.source.python2 import as_python3

# Past this much code, trying each file's fix twice would hold up a hook, so the originals are kept without asking.
_MOST_CHARACTERS_TRIED = 600_000


def left_waiting(migration: Migration) -> Path | None:
    """A file or a rule is outside this run: this is a file whose fix depends on the text that fixed files had."""
    selection, settings = migration.selection, migration.settings
    changed = {path: fix.source() for path, fix in migration.files.items() if fix.after != fix.before}
    later = rules_for_later(settings)
    finished = frozenset() if later else selection.project.selected
    if not (changed or selection.earlier) or finished.issuperset(selection.project.graph.files):
        return None
    others = set(discover([settings.root], settings.root, settings.exclude)) - finished
    after = Project(settings, selection.files, changed)
    near = [path for path in selection.connected_to([*changed, *selection.earlier]) if path in others]
    if others and any(has(selection.project) and not has(after) for has in (has_tf1_code, has_old_code)):
        near += sorted(others.difference(near))
    wanted = [*enabled_rules(settings._replace(native=False)), *later]
    rules = [rule for rule in all_rules() if rule in wanted]

    def load_with_originals(path: Path) -> Module:
        return Module(as_python3(changed[path]), selection.project) if path in changed else selection.load(path)

    def outcome(load: Load, path: Path) -> tuple[bytes, list[str]]:
        fix = fix_file(load, rules, path)
        return fix.after, [found.code for found in fix.remaining if not found.note]

    tried = 0
    for path in near:
        tried += len(after.text(path))
        if tried > _MOST_CHARACTERS_TRIED or outcome(load_with_originals, path) != outcome(after.load, path):
            return path
    return None


def write(migration: Migration, waiting: Path | None) -> Outcome:
    """The originals are recorded first, and dropped last if no file is waiting."""
    selection = migration.selection
    fixes = {
        path: fix
        for path, fix in migration.files.items()
        if fix.after != fix.before and os.access(path.parent, os.W_OK)
    }
    kept = dict(selection.earlier)
    for path in fixes.keys() - selection.edited_since if waiting or kept or len(fixes) > 1 else ():
        kept[path] = Original(
            kept[path].before if path in kept else fixes[path].before, originals.digest(fixes[path].after)
        )
    folders = selection.recorded_in | {path.parent for path in kept}
    outcome = None
    try:
        originals.record(kept, {path.parent for path in fixes if path in kept})
        outcome = save(migration.changes, migration.settings.root)
    except OSError as error:
        outcome = Outcome(
            not_written=dict.fromkeys((change.path for change in migration.changes), error.strerror or str(error))
        )
    finally:
        written = outcome.written if outcome else []
        is_finished = outcome and not (waiting or outcome.not_written)
        with suppress(OSError):  # a record that stays is only read once more
            originals.record(
                {} if is_finished else selection.earlier | {path: kept[path] for path in written if path in kept},
                folders,
            )
    return outcome
