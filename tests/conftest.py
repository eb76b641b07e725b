import os

import pytest

from tests.projects import ScratchProject
from tf2migrate.errors import DEBUG_VARIABLE

os.environ[DEBUG_VARIABLE] = "1"


def pytest_runtest_setup(item):
    if item.get_closest_marker("tf1") and not os.environ.get("TF2MIGRATE_TF1_PYTHON"):
        pytest.skip("needs TensorFlow 1.15: set TF2MIGRATE_TF1_PYTHON (see docs/development.md)")


@pytest.fixture
def project(tmp_path_factory):
    """Makes a project from {path: text}, or from the text of its main.py."""
    return lambda files: ScratchProject(tmp_path_factory.mktemp("project"), files)
