"""HParams: parsing, type checks and the errors they raise."""

import copy
import pickle

from recording import old, record, record_outcome

HParams = old("tensorflow.contrib.training.HParams", "hparams.HParams")


def make():
    return HParams(
        rate=0.1, size=3, tied=False, name="a", sizes=[1, 2], names=["x"], pair=(0.5, 1.0), spare=None, table={"k": 1}
    )


def shown(params):
    return repr(sorted(params.values().items()))


TEXTS = [
    "", "rate=1", "size=1.5", "size=-4,rate=-.5e2", "size=1, rate=2", "size = 1", " size=1", "size=1,", "size=1,,",
    "size", "size=1,size=2", "tied=true", "tied=True", "tied=TRUE", "tied=0", "tied=2", "tied=yes", "tied=true ",
    "name=", "name=a b", "name=/x/y=z.txt", "name=a[1]", "name='q'", "sizes=[]", "sizes=[3, 4,5]", "sizes=[1 2]",
    "sizes=3", "size=[3]", "sizes[0]=5", "size[0]=5", "sizes=[1", "names=[p,q],size=2", "pair=[1,2]", "unknown=1",
    "spare=1", "table=1", "size=1\n", "size=1,\n  rate=2",
]  # fmt: skip
for text in TEXTS:
    record_outcome("parse " + text, lambda: shown(make().parse(text)))

for name in ["rate", "size", "tied", "name", "sizes", "spare", "table", "unknown"]:
    for value in [1, 1.5, True, "2", b"2", None, [1], (1,), [1.5], {"j": 2}]:
        record_outcome(f"set {name} {value!r}", lambda: repr(getattr(make().override_from_dict({name: value}), name)))
        record_outcome(f"get {name} {value!r}", lambda: repr(make().get(name, value)))

for name, value in [("size", 1), ("tied", True), ("spare", 1), ("values", 1), ("empty", []), ("a.b", 2)]:
    params = make()
    record_outcome("add " + name, lambda: [params.add_hparam(name, value), shown(params)])

params = make()
params.size, params.loose = "assigned", 1
params.del_hparam("rate")
params.del_hparam("unknown")
record("after plain assignment", [shown(params), "loose" in params, "size" in params, hasattr(params, "rate")])
record("text", [str(make()), repr(make())])
record("json", [make().to_json(), make().to_json(indent=1, sort_keys=True), shown(make().parse_json(make().to_json()))])
record("copies", [shown(copy.deepcopy(make())), shown(pickle.loads(pickle.dumps(make())))])
record("no proto", shown(HParams(hparam_def=None, model_structure=None, size=1)))
