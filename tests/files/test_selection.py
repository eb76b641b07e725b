import pytest

from tf2migrate.config import Settings
from tf2migrate.run.selection import Selection


@pytest.mark.parametrize(("solver", "analysed"), [("import math\n", 0), ("import tensorflow\n", 2)])
def test_a_local_module_named_like_tensorflow_is_judged_by_its_own_imports(tmp_path, solver, analysed):
    package = tmp_path / "solvers"
    package.mkdir()
    (package / "__init__.py").write_text("from .tfqmr import tfqmr\n")
    (package / "tfqmr.py").write_text(solver + "tfqmr = 1\n")
    assert len(Selection([tmp_path], Settings(root=tmp_path)).worth_analysing(None)) == analysed
