"""What `--tf1` chooses to install."""

import json

import pytest

from tf2migrate.config import Settings
from tf2migrate.errors import UsageError
from tf2migrate.semantic.project import Project
from tf2migrate.verify.reference.recipe import choose

TF = "import tensorflow as tf\ntf.Session()\n"
ALWAYS = ("tensorflow", "protobuf", "h5py", "numpy", "grpcio")


@pytest.fixture
def chosen(project):
    def run(files, *extra):
        root = project(files).root
        return choose(Project(Settings(root), [root / "main.py"]), root / "main.py", extra)

    return run


def first_choices(choice, *names):
    packages = choice.recipe.packages
    return [each.choices[0] for each in packages if (each.name in names if names else each.name not in ALWAYS)]


def test_imports_get_releases_of_their_time_and_other_scripts_add_nothing(chosen):
    files = {
        "main.py": TF + "import os, json, text, numpy, six, absl.flags",
        "text/__init__.py": "from text import cleaners",
        "text/cleaners.py": "import keras, yaml\n# import cv2",
        "other.py": "import pandas",
        "yaml/settings.yaml": "",
    }
    choice = chosen(files)
    assert (choice.recipe.python, choice.unknown_imports) == ("3.7", [])
    assert first_choices(choice) == ["keras<=2.2.4", "pillow<=6.2.2", "pyyaml<=5.3.1"]


def test_a_removed_module_asks_for_a_release_that_has_it(chosen):
    assert "scikit-learn<=0.19.2" in first_choices(chosen("from sklearn import cross_validation"))


def test_a_name_is_never_guessed_from_an_import(chosen):
    choice = chosen(TF + "import lab_tools")
    assert (first_choices(choice), choice.unknown_imports) == ([], ["lab_tools"])
    choice = chosen(TF + "import lab_tools", "Lab.Tools==2")
    assert (first_choices(choice), choice.unknown_imports) == (["Lab.Tools==2"], [])


@pytest.mark.parametrize(
    ("name", "text", "installed"),
    [
        ("requirements.txt", "lab-tools==1.0\njupyter\nlogging", ["lab-tools==1.0"]),
        ("requirements.txt", b"\xef\xbb\xbflab-tools==1.0\r\n", ["lab-tools==1.0"]),
        ("requirements-tf1.txt", "lab-tools==1.0.post1", ["lab-tools==1.0.post1"]),
        ("requirements.txt", "python-lab-tools\nlogging\nsklearn==0.0\ngast==0.2.0", ["python-lab-tools"]),
        ("environment.yml", "dependencies:\n  - pip:\n    - lab-tools==1.0\n", ["lab-tools==1.0"]),
        # On pip's own index, these names may be someone else's.
        ("environment.yml", "dependencies:\n  - pip:\n    - six\n  - lab-tools=1.0\n", []),
        ("requirements.txt", "--extra-index-url https://example.com/simple\nlab-tools==1.0", []),
        ("requirements.txt", "lab_tools-1.0-py3-none-any.whl\nlab_tools.tar.gz", []),
        ("requirements.txt", "lab-tools @ git+https://example.com/lab-tools", []),
    ],
)
def test_the_projects_lists_vouch_for_names(chosen, name, text, installed):
    assert first_choices(chosen({"main.py": TF + "import lab_tools", name: text})) == installed


def test_a_notebooks_own_installs_are_its_requirements(project):
    lines = [
        "!pip install -q 'keras==2.1.6' lab-tools\n",
        "%pip install -i mirror secret\n",
        "import keras, lab_tools, secret",
    ]
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": lines}
    root = project({"a.ipynb": json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 2})}).root
    choice = choose(Project(Settings(root), [root / "a.ipynb"]), root / "a.ipynb", [])
    assert first_choices(choice) == ["keras==2.1.6", "lab-tools", "pillow<=6.2.2"]
    assert choice.unknown_imports == ["secret"]


def test_what_pythonpath_offers_is_not_installed(chosen, project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(project({"librosa/__init__.py": ""}).root))
    assert first_choices(chosen(TF + "import librosa")) == []


def test_pins_come_first_and_open_ones_stay_in_their_time(chosen):
    pins = "Keras==2.1.6\npandas>=0.20\ntensorflow-gpu==1.15.2\nnumpy==1.17.3"
    choice = chosen({"main.py": TF + "import keras, pandas", "requirements.txt": pins})
    choices = {each.name: each.choices for each in choice.recipe.packages}
    assert choices["keras"] == ("keras==2.1.6", "keras<=2.2.4")
    assert first_choices(choice, "tensorflow", "numpy", "pandas") == [
        "tensorflow==1.15.2",
        "numpy>=1.16,<1.19,==1.17.3",
        "pandas>=0.20,<=0.25.3",
    ]
    assert choice.notes == []


def test_an_earlier_tensorflow_becomes_1_15_and_the_user_is_told(chosen):
    choice = chosen({"main.py": TF, "requirements.txt": "tensorflow==1.8.0\nnumpy==1.14.5"})
    assert first_choices(choice, "tensorflow", "numpy") == ["tensorflow==1.15.5", "numpy>=1.16,<1.16.3"]
    assert "tensorflow==1.8.0" in choice.notes[0]


@pytest.mark.parametrize(
    ("files", "extra", "python"),
    [
        ({"main.py": TF + "import util", "util.py": "print 'hello'"}, [], "2.7"),
        ({"main.py": TF + "for i in xrange(3): pass"}, [], "2.7"),
        ({"main.py": "#!/usr/bin/env python2\n" + TF}, [], "2.7"),
        ({"main.py": TF, "environment.yml": "dependencies:\n  - python=2.7.14\n"}, [], "2.7"),
        ({"main.py": TF, "environment.yml": "dependencies:\n  - python>=2.7\n"}, [], "3.7"),
        ({"main.py": TF, "other.py": "print 'hello'"}, [], "3.7"),
        ({"main.py": TF + "import scipy", "requirements.txt": "scipy==0.19.0"}, [], "3.6"),
        ({"main.py": TF}, ["python==2.7"], "2.7"),
    ],
)
def test_python(chosen, files, extra, python):
    choice = chosen(files, *extra)
    assert choice.recipe.python == python
    assert first_choices(choice, "tensorflow") == [f"tensorflow=={'1.15.0' if python == '2.7' else '1.15.5'}"]


@pytest.mark.parametrize("extra", ["python==3.9", "--index-url=x", "two words"])
def test_a_bad_addition_is_refused(chosen, extra):
    with pytest.raises(UsageError):
        chosen(TF, extra)


@pytest.mark.parametrize(
    ("files", "extra", "expected"),
    [
        ({}, "gym", "gym<=0.15.7"),
        ({}, "gym[atari]", "gym[atari]<=0.15.7"),
        ({}, "gym>=0.20", "gym>=0.20"),
        ({"requirements.txt": "gym==0.10.5"}, "gym", "gym==0.10.5"),
        ({}, "tensorflow", "tensorflow==1.15.5"),
        ({}, "lab-tools", "lab-tools"),
    ],
)
def test_an_addition_without_a_version_gets_one_of_its_time(chosen, files, extra, expected):
    assert first_choices(chosen({"main.py": TF, **files}, extra), "gym", extra) == [expected]
