"""The versions of packages that a project's files ask for."""

from __future__ import annotations

from pathlib import Path

from tf2migrate.facts.packaging.manifests import Manifest, manifests_in
from tf2migrate.facts.packaging.pin import Pin
from tf2migrate.semantic.project import Project

TENSORFLOW = ("tensorflow", "tensorflow-cpu", "tensorflow-gpu")


def manifests(project: Project, folder: Path) -> list[Manifest]:
    return project.memo((manifests, folder), lambda: manifests_in(folder))


def nearest_pins(project: Project, path: Path, *packages: str) -> list[Pin]:
    """The pins with a version, from the nearest folder above the file that has any for these packages."""
    for folder in (folder for folder in path.parents if folder.is_relative_to(project.root)):
        listed = (pin for manifest in manifests(project, folder) for pin in manifest.pins)
        if found := [pin for pin in listed if pin.package in packages and pin.versions]:
            return found
    return []


def pinned_major(root: Path) -> int | None:
    """The major version of TensorFlow that all the pins at the top of a project agree on."""
    majors = {pin.major for each in manifests_in(root) for pin in each.pins if pin.package in TENSORFLOW} - {None}
    return majors.pop() if len(majors) == 1 else None


def pinned_version(project: Project) -> int | None:
    """The major version of TensorFlow that the project's requirements ask for."""
    return project.memo(pinned_major, lambda: pinned_major(project.root))
