"""The packages that migrated code needs, beyond TensorFlow."""

from __future__ import annotations

import sys

from tf2migrate.api.libraries import KNOWN_PACKAGES, NAMES
from tf2migrate.semantic.import_graph import SUPPORT_PACKAGE, scan_imports
from tf2migrate.semantic.module import Module

_BY_IMPORT = {
    "tf_keras": ("tf-keras",),
    "tf_slim": ("tf-slim",),
    "tensorflow_probability": ("tensorflow-probability", "tf-keras"),
    "PIL": ("pillow",),
    "scipy": ("scipy",),
}
_COME_WITH_TENSORFLOW = ("absl", "google", "keras", "setuptools", "six", "tensorboard", "tensorflow", SUPPORT_PACKAGE)
_TF2_SUMMARY = ("create_file_writer", "callbacks.TensorBoard", "TensorBoard(")


def packages_used(text: str, target_version: str) -> set[str]:
    imported = {statement.module.partition(".")[0] for statement in scan_imports(text) if not statement.level}
    if "TF_USE_LEGACY_KERAS" in text:
        imported.add("tf_keras")
    packages = {package for name in imported for package in _BY_IMPORT.get(name, ())}
    if target_version == "2.15":
        # Its Keras is Keras 2, and it brings TensorBoard.
        return packages - {"tf-keras"}
    return packages | {"tensorboard"} if any(word in text for word in _TF2_SUMMARY) else packages


def unknown_packages(module: Module) -> set[str]:
    """What the file imports that no rule knows anything about."""
    known = {*sys.stdlib_module_names, *KNOWN_PACKAGES, *_BY_IMPORT, *_COME_WITH_TENSORFLOW}
    imported = {name.partition(".")[0] for name in module.names.references}
    return {package for package in imported - known if not NAMES.get(package)}
