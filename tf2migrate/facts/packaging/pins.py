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


def pinned_era(project: Project, path: Path) -> tuple[int, Path] | None:
    """1 or 2, and the file that says so, if the nearest folder that lists TensorFlow or Keras leaves no doubt."""
    for folder in (folder for folder in path.parents if folder.is_relative_to(project.root)):
        listed = [(pin, each.path) for each in manifests(project, folder) for pin in each.pins]
        own = {pin.major: file for pin, file in listed if pin.package in TENSORFLOW}
        eras = own | {era: file for pin, file in listed if pin.package == "keras" and (era := _keras_era(pin))}
        if eras:
            # An open TensorFlow beside a pinned one is a second way to install the project.
            is_clear = len(own) <= 1 and len(eras.keys() - {None}) == 1
            return next(((era, file) for era, file in eras.items() if era and is_clear), None)
    return None


def _keras_era(pin: Pin) -> int | None:
    """Keras 2.2 was the last that only ran on TensorFlow 1, and 2.4 the first that only ran on 2."""
    return 1 if not pin.allows_from("2.3") else 2 if not any(map(pin.allows, ("2.2.4", "2.3.0", "2.3.1"))) else None
