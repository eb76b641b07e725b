"""The rules trust each support module's `__all__`, also where the names come from a star import."""

from pathlib import Path

from tests.projects import warm_tf2
from tf2migrate import support

CHECK = """
import importlib, sys

for name in sys.argv[1:]:
    module = importlib.import_module("tf2migrate.support." + name)
    print(*[f"{name}.{offered}" for offered in getattr(module, "__all__", ()) if not hasattr(module, offered)])
"""


def test_every_offered_name_exists(tmp_path):
    (tmp_path / "check.py").write_text(CHECK)
    modules = [path.stem for path in Path(support.__file__).parent.glob("[!_]*.py")]
    result = warm_tf2(True).run(tmp_path, "check.py", *modules)
    assert result.returncode == 0, result.stderr
    assert len(result.stdout.splitlines()) == len(modules)
    assert result.stdout.split() == []


def test_the_manual_lists_the_modules_that_use_private_names():
    manual = (Path(__file__).parents[2] / "docs" / "support-package.md").read_text()
    rows = manual.partition("## Private parts")[2].partition("\n## ")[0].split("\n|")[3:]
    listed = {name.strip(" `") for row in rows for name in row.partition("|")[0].split(",")}
    sources = {path.stem: path.read_text() for path in Path(support.__file__).parent.glob("*.py")}
    assert listed == {name for name, text in sources.items() if "from tensorflow.python" in text}
