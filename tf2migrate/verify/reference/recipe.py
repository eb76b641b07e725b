"""Which Python and packages a program's original needs, by its imports and the project's pins."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tf2migrate.api.libraries import NAMES
from tf2migrate.errors import UsageError
from tf2migrate.facts.libraries.python_version import ran_on_python2
from tf2migrate.facts.packaging.manifests import Manifest, manifests_in
from tf2migrate.facts.packaging.notebook_pins import pip_installs
from tf2migrate.facts.packaging.pin import Pin
from tf2migrate.facts.packaging.pins import TENSORFLOW
from tf2migrate.semantic.import_graph import SUPPORT_PACKAGE, reachable
from tf2migrate.semantic.project import Project
from tf2migrate.source.read import is_notebook
from tf2migrate.verify.distributions import BY_IMPORT, KNOWN, REMOVED_EARLIER, Distribution

PYTHONS = ("3.7", "3.6", "2.7")
# The first is the default. Python 2.7 has only 1.15.0.
_RELEASES = ("1.15.5", "1.15.4", "1.15.3", "1.15.2", "1.15.0")
_IMPORTS_OF_TENSORFLOW = re.compile(
    r"tensorflow(_core|_estimator)?|tensorboard|absl|google|grpc|keras_applications|keras_preprocessing"
    rf"|numpy|h5py|pip|pkg_resources|setuptools|six|termcolor|wrapt|__main__|{SUPPORT_PACKAGE}"
)
# TensorFlow 1.15 decides their versions, or they are no packages for the program to import, or are files.
_NOT_TAKEN = re.compile(
    r"tensorflow(-cpu|-gpu|-estimator|-tensorboard)?|tensorboard|absl-py|astor|gast|google-pasta|grpcio|protobuf|six"
    r"|keras-(applications|preprocessing)|markdown|opt-einsum|termcolor|werkzeug|wrapt|backports-weakref|enum34"
    r"|functools32|futures|pip|python|setuptools|wheel|sklearn|pkg-resources|.*-(whl|zip|gz|tgz|bz2|txt)"
)
# What other packages import without requiring it, and those that nearly always do.
_UNDECLARED = {
    "scipy": ("scikit-learn",),
    "pillow": ("keras", "matplotlib", "scipy"),
    **dict.fromkeys(("lxml", "openpyxl", "pydot", "tables", "xlrd"), ()),
}
_OWN_INDEX = re.compile(
    r"^\s*(-[if]|--(extra-)?index-url|--find-links)\b|dependency_links|tool\.(poetry\.source|uv\.)|\bindex\s*=", re.M
)


class Package(NamedTuple):
    name: str
    choices: tuple[str, ...]  # requirements: the first that installs is taken
    is_required: bool = False


class Recipe(NamedTuple):
    python: str
    packages: tuple[Package, ...]


class Choice(NamedTuple):
    recipe: Recipe
    unknown_imports: list[str]
    notes: list[str]


def choose(project: Project, script: Path | None, extra: Sequence[str]) -> Choice:
    """With no script, for all of the project. `extra` are the user's own requirements, which overrule the rest."""
    given = {canonicalize_name(each.name): each for each in map(_requirement, extra)}
    files = _files_run(project, script) if script else project.graph.files
    manifests = (
        [pip_installs(project.source(script))] if script and is_notebook(script) and project.text(script) else []
    )
    manifests += _manifests(project.root, script.parent if script else project.root)
    pins: dict[str, Pin] = {}
    for pin in (pin for manifest in manifests for pin in manifest.pins):
        if pin.package not in pins or not pins[pin.package].versions:
            pins[pin.package] = pin
    wanted, unknown = _needed(set(_outside_imports(project, files)), _installable(manifests), given)
    python = _python(project, files, given.pop(canonicalize_name("python"), None), pins, wanted)
    notes: list[str] = []
    packages = {each.name: each for each in _tensorflow(python, pins, notes)}
    for name in sorted(wanted.keys() - packages.keys()):
        packages[name] = Package(name, _choices(wanted[name], pins.get(name)))
    for name, requirement in sorted(given.items()):
        if not (requirement.specifier or requirement.url):
            known = wanted.get(name) or KNOWN.get(name, Distribution(name))
            usual = packages[name].choices if name in packages else _choices(known, pins.get(name))
            packages[name] = Package(name, tuple(_with_versions_of(requirement, each) for each in usual), True)
        else:
            packages[name] = Package(name, (str(requirement),), True)
    return Choice(Recipe(python, tuple(packages.values())), unknown, [] if "tensorflow" in given else notes)


def _requirement(text: str) -> Requirement:
    try:
        return Requirement(text)
    except InvalidRequirement:
        raise UsageError(f"--tf1-with needs a requirement such as 'gym==0.10.5', not {text!r}") from None


def _with_versions_of(requirement: Requirement, other: str) -> str:
    result = Requirement(str(requirement))
    result.specifier = Requirement(other).specifier
    return str(result)


def _files_run(project: Project, script: Path) -> list[Path]:
    from tf2migrate.native.boundary.project_code import loaded_by_name

    packages = [folder / "__init__.py" for folder in script.parents if folder.is_relative_to(project.root)]
    start = [script, *(path for path in packages if path.is_file())]
    return reachable(start, lambda path: [*project.graph.imports(path), *loaded_by_name(project, path)])


def _manifests(root: Path, start: Path) -> Iterator[Manifest]:
    """Nearest first, and in each folder the lists that are kept for old code first."""
    for folder in (start, *start.parents):
        if folder.is_relative_to(root):
            yield from manifests_in(folder, for_old_code=True) + manifests_in(folder)


def _outside_imports(project: Project, files: Iterable[Path]) -> Iterator[str]:
    on_path = [Path(folder) for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder]
    own = {part for path in project.graph.files for part in path.relative_to(project.root).with_suffix("").parts}
    for path in files:
        for level, module, names in project.graph.statements(path):
            top = module.partition(".")[0]
            found = project.graph.find(path, top)
            # A mere folder doesn't hide an installed package.
            if level or ((found and found.path.is_file()) if top in BY_IMPORT else (found or top in own)):
                continue
            if not any((folder / top).is_dir() or (folder / f"{top}.py").is_file() for folder in on_path):
                yield from (module, *(f"{module}.{name}" for name in names))


def _installable(manifests: list[Manifest]) -> dict[str, bool]:
    """What the project lists, and whether the name means the same on pip's index. Conda's or a private one may not."""
    listed: dict[str, bool] = {}
    has_own_index = any(_OWN_INDEX.search(manifest.text) for manifest in manifests)
    for manifest in manifests:
        pip_section = re.search(r"-[ \t]+pip:.*\n(?=([ \t]*)-)(?:\1.*\n?)+", manifest.text)
        for pin in manifest.pins:
            is_for_pip = not manifest.is_conda or bool(pip_section and pin.start in range(*pip_section.span()))
            if not (_NOT_TAKEN.fullmatch(pin.package) or _is_standard(pin.package)):
                listed[pin.package] = listed.get(pin.package) or (is_for_pip and not has_own_index)
    return listed


def _is_standard(name: str) -> bool:
    return name in sys.stdlib_module_names or (name not in BY_IMPORT and NAMES.get(name) is not None)


def _needed(
    imports: set[str], listed: dict[str, bool], given: Iterable[str]
) -> tuple[dict[str, Distribution], list[str]]:
    """The distributions for these imports, and the imports that none is known for."""
    wanted: dict[str, Distribution] = {}
    unknown = []
    for top in sorted({module.partition(".")[0] for module in imports}):
        name: str = canonicalize_name(top)
        if _IMPORTS_OF_TENSORFLOW.fullmatch(top) or _is_standard(top):
            continue
        if known := BY_IMPORT.get(top):
            # opencv-python-headless for opencv-python, say.
            variants = [each for each in listed if listed[each] and each.startswith(f"{known.name}-headless")]
            name = canonicalize_name(variants[0] if variants else known.name)
            wanted[name] = known._replace(name=name)
        elif listed.get(name):
            wanted[name] = Distribution(name)
        elif name not in given:
            unknown.append(top)
    wanted |= {old.name: old for module, old in REMOVED_EARLIER.items() if module in imports}
    for name, users in _UNDECLARED.items():
        if name in listed or any(user in wanted for user in users):
            wanted.setdefault(name, KNOWN[name])
    if unknown:  # one of the other listed packages may hold it
        wanted |= {name: Distribution(name) for name in listed if listed[name] and name not in KNOWN}
    return wanted, unknown


def _python(
    project: Project,
    files: list[Path],
    given: Requirement | None,
    pins: dict[str, Pin],
    wanted: dict[str, Distribution],
) -> str:
    if given:
        if not (allowed := [version for version in PYTHONS if given.specifier.contains(version)]):
            raise UsageError(f"TensorFlow 1.15 has no build for {given}: use python=={' or '.join(PYTHONS)}")
        return allowed[0]
    if any((module := project.module(path)) and ran_on_python2(module) for path in files):
        return "2.7"
    if pin := pins.get("python"):
        minors = [version for version in PYTHONS if any(pin.allows(f"{version}.{patch}") for patch in range(19))]
        if minors and minors[0] != PYTHONS[0]:
            return minors[0]
    if files and re.match(r"#!.*\bpython2", project.text(files[0])):
        return "2.7"
    is_too_old = any(
        known.first_on_37 and name in pins and not pins[name].allows_from(known.first_on_37)
        for name, known in wanted.items()
    )
    return "3.6" if is_too_old else "3.7"


def _tensorflow(python: str, pins: dict[str, Pin], notes: list[str]) -> Iterator[Package]:
    releases = _RELEASES[-1:] if python == "2.7" else _RELEASES
    pin = next((pins[name] for name in TENSORFLOW if name in pins and pins[name].versions), None)
    release = next((release for release in releases if pin is None or pin.allows(release)), releases[0])
    if pin and not pin.allows(release):
        notes.append(f"The project asks for {pin.package}{pin.versions}. The original ran on {release} instead.")
    yield Package("tensorflow", (f"tensorflow=={release}",), True)
    # TensorFlow 1.15 doesn't rule out the later releases of these that break it.
    yield Package("protobuf", ("protobuf<3.21",), True)
    if python == "2.7":
        yield Package("grpcio", ("grpcio<1.40",), True)
    yield Package("h5py", ("h5py<3",), True)
    numpy = pins.get("numpy")
    if numpy and not numpy.allows_from("1.16"):
        # The nearest that TensorFlow takes. From 1.16.3, np.load refuses pickles.
        yield Package("numpy", ("numpy>=1.16,<1.16.3",), True)
    else:
        own = [f"numpy>=1.16,<1.19,{numpy.for_pip}"] if numpy and not numpy.allows(KNOWN["numpy"].newest) else []
        yield Package("numpy", (*own, "numpy>=1.16,<1.19"), True)


def _choices(known: Distribution, pin: Pin | None) -> tuple[str, ...]:
    of_its_time = known.name + (f"<={known.newest}" if known.newest else "")
    if pin is None or not pin.for_pip:
        return (of_its_time,)
    # As written where pip reads it, since `for_pip` drops an ending such as .post1.
    pinned = known.name + pin.extras + (pin.versions if re.fullmatch(r"==[\w.+]+", pin.versions) else pin.for_pip)
    if known.newest and pin.allows(known.newest) and not pin.is_exact:
        pinned += f",<={known.newest}"
    return pinned, of_its_time
