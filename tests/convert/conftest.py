import json
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import pytest

from tests.projects import TARGET, warm_tf2

OWNER = Path(__file__).with_name("owner.py")


@pytest.fixture
def convert(tmp_path):
    """Runs the code that writes a model, converts it with these arguments, and tries the result."""
    if TARGET == "2.15":
        pytest.skip("convert needs Keras 3")

    def run(code=None, *args, folder=tmp_path):
        (folder / "make.py").write_text(dedent(code or ""))
        if args:
            (folder / "args.json").write_text(json.dumps(args))
        finished = warm_tf2().run(folder, OWNER)
        assert finished.returncode == 0, finished.stderr[-3000:]
        return SimpleNamespace(**json.loads(finished.stdout.splitlines()[-1]))

    return run
