"""`tf2migrate convert`."""

import argparse
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path

from tf2migrate import convert
from tf2migrate.config import Settings
from tf2migrate.convert import folder
from tf2migrate.convert.job import SOURCE_FILE, WEIGHTS_FILE, Job, Outcome
from tf2migrate.convert.locate import locate
from tf2migrate.errors import UsageError
from tf2migrate.report.terminal import printable, show
from tf2migrate.verify import process
from tf2migrate.verify.interpreter import find_tf2

_DEFAULT_TIMEOUT = 3600
# Each model runs a few times only: oneDNN's caches, and large blocks that malloc keeps, would double the memory.
_FRUGAL = {"TF_ENABLE_ONEDNN_OPTS": "0", "MALLOC_MMAP_THRESHOLD_": "131072"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL --to DIR [options]"
    add = parser.add_argument
    add("model", metavar="MODEL", help="a frozen graph, checkpoint, TF1 SavedModel, or Keras 1 or 2 file")
    add("--to", required=True, type=Path, metavar="DIR", help=f"where to write {SOURCE_FILE} and {WEIGHTS_FILE}")
    add("--inputs", nargs="+", action="extend", default=[], metavar="NAME", help="where the model starts")
    add("--outputs", nargs="+", action="extend", default=[], metavar="NAME", help="where it ends")
    add("--weights", metavar="FILE", help="the weights for a .json file, or the checkpoint for an unfrozen graph")
    add("--sample", metavar="FILE.npz", help="inputs for the check (default: random ones)")
    add("--python", metavar="PY", help="the interpreter that has TensorFlow 2 and Keras 3 (default: this one)")
    add("--timeout", type=float, default=_DEFAULT_TIMEOUT, metavar="SECONDS", help="(default: %(default)s)")
    add("--trust", action="store_true", help="run code that the file holds: Lambda layers, and ops that read files")
    add("--custom", metavar="FILE.py", help="your definitions of a Keras file's custom layers and functions")
    add("--force", action="store_true", help="replace the two files if they exist")


def run(args: argparse.Namespace, settings: Settings) -> int:
    locate(args.model, args.weights)  # a wrong path needn't wait for TensorFlow
    folder.require_room(args.to, args.force)
    python = find_tf2(args.python)
    with process.interrupted_by_termination(), folder.staging(args.to) as staged:
        files = {"weights": args.weights, "sample": args.sample, "custom": args.custom}
        job = Job(args.model, str(staged), args.inputs, args.outputs, trusted=args.trust, **files)
        outcome = _in_child(job, python.path, args.timeout)
        if outcome.status == 0:
            folder.require_room(args.to, args.force)
            folder.publish(staged, args.to)
            outcome.lines.append(f"Wrote {args.to / SOURCE_FILE} and {args.to / WEIGHTS_FILE}.")
    if outcome.status == 2:
        raise UsageError("\n".join(map(printable, outcome.lines)))
    show(([line] for line in outcome.lines), sys.stdout)
    return outcome.status


def _in_child(job: Job, python: str, timeout: float) -> Outcome:
    asked, answer = Path(job.folder, "job.json"), Path(job.folder, "outcome.json")
    asked.write_text(json.dumps(asdict(job)), encoding="utf-8")
    env = _FRUGAL | {name: value for name, value in os.environ.items() if name != "TF_USE_LEGACY_KERAS"}
    # On a GPU, TensorFloat-32 would round more coarsely than the check allows.
    env |= {"KERAS_BACKEND": "tensorflow", "TF_CPP_MIN_LOG_LEVEL": "2", "NVIDIA_TF32_OVERRIDE": "0"}
    launcher = Path(convert.__file__).with_name("launch.py")
    finished = process.run([python, str(launcher), str(asked), str(answer)], Path.cwd(), env, timeout)
    if finished.status is None:
        raise UsageError(f"the conversion took more than {timeout:g} seconds; see --timeout")
    if not answer.exists():
        last = (finished.errors.strip().splitlines() or [f"status {finished.status}"])[-1]
        raise UsageError(f"TensorFlow stopped while converting {printable(job.model)}: {printable(last)}")
    return Outcome(**json.loads(answer.read_text(encoding="utf-8")))
