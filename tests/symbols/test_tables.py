"""The API tables are true of real TensorFlow, and leave no name without an answer."""

import json
from pathlib import Path

import pytest

from scripts.tables import coverage
from tests.projects import warm_tf1, warm_tf2
from tf2migrate import api
from tf2migrate.api import routes
from tf2migrate.api.table import SYMBOLS, Status, in_compat_v1, lookup

PACKAGE = Path(api.__file__).parent.parent
PRINT_MISSING = f"""
import json, sys, types
sys.modules["tf1_support"] = types.ModuleType("tf1_support")
sys.modules["tf1_support"].__path__ = [{str(PACKAGE / "support")!r}]
import importlib, runpy, tensorboard.plugins.projector
probe = runpy.run_path({str(PACKAGE.parent / "scripts" / "tables" / "probe.py")!r})
names = json.load(open("names.json"))
for name in names:
    if name.startswith("tf1_support"):
        importlib.import_module(".".join(name.split(".")[:2]))
        setattr(sys.modules["tf1_support"], name.split(".")[1], sys.modules[".".join(name.split(".")[:2])])
print(json.dumps([name for name in names if probe["resolve"](name) is probe["MISSING"]]))
"""


def missing(server, folder, names):
    (folder / "names.json").write_text(json.dumps(sorted(set(names))))
    (folder / "main.py").write_text(PRINT_MISSING)
    result = server.run(folder, "main.py")
    assert result.returncode == 0, result.stderr[-3000:]
    return json.loads(result.stdout.splitlines()[-1])


def with_status(*statuses):
    return [name for name, row in SYMBOLS.under("tensorflow") if Status(row[1]) in statuses]


def every_lost_name():
    contrib = [name for name, _ in routes.CONTRIB.under("tensorflow.contrib")]
    private = [name for name, _ in routes.PRIVATE.under("tensorflow")]
    return [name for name in (*contrib, *private, *with_status(Status.GONE)) if routes.loss(name, "2.22")]


@pytest.mark.parametrize(
    ("name", "version", "found", "status"),
    [
        ("nn.relu", "2.22", "nn.relu", Status.SAME),
        ("math.abs", "2.22", "math.abs", Status.SAME),
        ("nn.dropout", "2.22", "nn.dropout", Status.CHANGED),
        ("Session.run", "2.22", "Session", Status.V1_ONLY),
        ("nn.rnn_cell.GRUCell", "2.22", "nn.rnn_cell.GRUCell", Status.KERAS2),
        ("nn.rnn_cell.GRUCell", "2.15", "nn.rnn_cell.GRUCell", Status.V1_ONLY),
        ("estimator.ModeKeys.TRAIN", "2.22", "estimator.ModeKeys", Status.GONE),
        ("estimator.ModeKeys.TRAIN", "2.15", "estimator.ModeKeys", Status.SAME),
        ("contrib.layers.flatten", "2.15", "contrib", Status.GONE),
        ("random.set_seed", "2.22", "random.set_seed", Status.V2_ONLY),
    ],
)
def test_lookup_finds_the_longest_known_prefix(name, version, found, status):
    symbol = lookup(f"tensorflow.{name}", version)
    assert (symbol.name, symbol.status) == (f"tensorflow.{found}", status)


@pytest.mark.parametrize("name", ["numpy.array", "tensorflow.keras.Model", "tensorflow.python.ops", "tensorflow_hub"])
def test_lookup_knows_only_tensorflows_own_public_names(name):
    assert lookup(name) is None


def test_names_said_to_exist_do_and_the_others_do_not(tmp_path):
    kept = map(in_compat_v1, with_status(Status.SAME, Status.CHANGED, Status.V1_ONLY, Status.KERAS2))
    gone = sorted(map(in_compat_v1, with_status(Status.GONE)))
    assert missing(warm_tf2(True), tmp_path, [*kept, *gone]) == gone


def test_every_route_leads_to_something_real(tmp_path):
    targets = {found[0] for name in every_lost_name() if (found := routes.routes(name, "2.22"))}
    assert len(targets) > 1000
    spelled = [in_compat_v1(target) if lookup(target) else target for target in targets]
    assert missing(warm_tf2(True), tmp_path, spelled) == []


@pytest.mark.parametrize("version", ["2.15", "2.22"])
def test_every_lost_name_has_a_route_or_advice(version):
    names = [name for name in every_lost_name() if routes.loss(name, version)]
    assert all(routes.routes(name, version) or routes.advice(name, version) for name in names)
    for_unknown_names = routes.advice("tensorflow.mul", version)
    public = [name for name in with_status(Status.GONE) if routes.loss(name, version)]
    assert [name for name in public if routes.advice(name, version) == for_unknown_names] == []


def test_every_stand_in_exists():
    listed = [target for targets in routes.overrides()["namespaces"].values() for target in targets]
    assert [target for target in listed if not routes.exists(target, "2.22")] == []


def test_the_coverage_page_is_current():
    written = (Path(__file__).parents[2] / "docs" / "coverage.md").read_text()
    assert written == coverage.page(), "run: python -m scripts.tables.coverage > docs/coverage.md"


@pytest.mark.tf1
def test_the_public_names_are_tensorflow_1_15s(tmp_path):
    old = with_status(Status.SAME, Status.CHANGED, Status.KERAS2, Status.GONE)
    new = sorted(with_status(Status.V2_ONLY))
    assert missing(warm_tf1(), tmp_path, [*old, *new]) == new
