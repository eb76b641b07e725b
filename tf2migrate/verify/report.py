"""A result, for people and as JSON."""

import json
import math
from collections.abc import Iterator
from typing import Any

from tf2migrate.report.readable import place
from tf2migrate.report.terminal import Line, counted, shown_path
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.verify.failure import Failure
from tf2migrate.verify.result import Curve, Difference, Result
from tf2migrate.verify.tree import Spot

_STYLES = {"passed": "bold green", "same": "bold green", "failed": "bold red", "differs": "bold red"}
_SUBJECTS = {
    "variable": "variable {}",
    "initializer": "the initializer of {}",
    "start": "the value of {} before training",
    "value": "the value {}",
    "weights": "variable {}",
    "order": "the order of the data{}",
    "steps": "the number of updates{}",
}
_WITHOUT_TRAINING = {"not reached": "training was never reached", "none": "no weights were trained"}
_CALLERS_SHOWN = 4
_OTHERS_SHOWN = 4
_CURVE_ROWS = 12
_BAR = 16


def as_lines(result: Result) -> Iterator[Line]:
    yield [(result.verdict, _STYLES.get(result.verdict, "bold yellow")), f": {headline(result)}"]
    for line in (result.reason or "").splitlines():
        yield [f"  {line}"]
    if result.failure:
        yield from _failure(result.failure)
    if result.differences:
        yield from _differences(result)
    if compared := result.compared:
        counts = (compared.steps, "update"), (compared.variables, "variable"), (compared.values, "value")
        extent = "Both programs ran to their end." if compared.finished else "What comes later was not run."
        words = ", ".join(counted(*count) for count in counts)
        yield [f"  Compared {words} and {counted(compared.initializers, 'initializer')}. {extent}"]
        if largest := result.largest:
            size = f"{largest.relative:.2g} (relative)" if math.isfinite(largest.relative) else "not a finite number"
            yield [f"  Largest difference: {size}, in {_subject(largest)} {_when(largest)}."]
        elif compared.steps or compared.values:
            yield ["  Largest difference: 0."]
    for excuse in result.excused:
        largest = excuse.largest
        yield [f"  Largest excused: in {_subject(largest)} {_when(largest)}, {largest.detail}."]
    if result.loss:
        yield from _curves(result.loss)
    for note in result.notes:
        yield [("  Note: ", "cyan"), note]


def mending(failure: Failure, fixes: list[Diagnostic], helped: bool) -> Iterator[Line]:
    label = ("mended", "bold cyan") if helped else ("tried, and undone", "bold yellow")
    yield [label, ": ", failure.error.partition("\n")[0]]
    for each in fixes:
        yield ["    ", (place(each), "bold"), f": {each.code} {each.fix}"]


def headline(result: Result) -> str:
    """What follows the verdict on the first line: all that a reader of that line alone must know."""
    if result.verdict == "not run":
        return result.program
    if result.reference is None:
        return f"{result.program} on TensorFlow {result.tensorflow} ({result.seconds:.1f} s)"
    reference = "compat.v1" if result.reference == "compat.v1" else result.reference_tensorflow
    parts = [f"{result.program} on TensorFlow {result.tensorflow}, against the original on {reference}"]
    if result.intended_by:
        parts.append(f"only as {', '.join(result.intended_by)} intended")
    if result.training in _WITHOUT_TRAINING:
        parts.append(_WITHOUT_TRAINING[result.training])
    for reason, count, largest in result.excused:
        parts.append(f"excused {counted(count, 'difference')} of up to {largest.relative:.2g} ({reason})")
    return "; ".join(parts)


def _failure(failure: Failure) -> Iterator[Line]:
    for line in failure.error.splitlines():
        yield [(f"  {line}", "bold")]
    for index, spot in enumerate(failure.spots[: _CALLERS_SHOWN + 1]):
        yield from _spot("called from" if index else "at", spot)
    for line in failure.output:
        yield [("  | ", "dim"), line]
    if failure.explanation:
        yield [("  Help: ", "cyan"), failure.explanation]


def _differences(result: Result) -> Iterator[Line]:
    first, *others = result.differences
    yield [(f"  First {_when(first)}, in {_subject(first)}", "bold"), f": {first.detail}."]
    if first.spot:
        yield from _spot("made at", first.spot)
    if first.update:
        yield from _spot("updated at", first.update)
    for spot in first.edited_inputs[:_CALLERS_SHOWN]:
        yield from _spot("computed from the changed line", spot)
    if others:
        names = [f"{_subject(other)} (step {other.step})" for other in others[:_OTHERS_SHOWN]]
        more = f" and {len(others) - len(names):,} more" if len(others) > len(names) else ""
        yield [f"  Then in {', '.join(names)}{more}."]
    if result.intended_by:
        rules = ", ".join(result.intended_by)
        yield [("  Intended: ", "green"), f"{rules} fixed a bug. Without that fix, the results are the original's."]


def _subject(difference: Difference) -> str:
    return _SUBJECTS[difference.kind].format(difference.name).strip()


def _when(difference: Difference) -> str:
    return f"at step {difference.step}" if difference.step else "before the first update"


def _spot(relation: str, spot: Spot) -> Iterator[Line]:
    where = f"{shown_path(spot.path)}:{f'cell {spot.cell}:' if spot.cell else ''}{spot.line}"
    edited = f", edited by {', '.join(spot.rules)}" if spot.rules else ""
    yield [f"    {relation} ", (where, "bold"), (edited, "magenta")]
    yield [(f"        {spot.code}", "dim")]


def _curves(curve: Curve) -> Iterator[Line]:
    stride = -(-len(curve.points) // _CURVE_ROWS)
    points = curve.points[::stride]
    finite = [number for _, *pair in points for number in pair if math.isfinite(number)] or [0.0]
    low, high = min(0.0, *finite), max(0.0, *finite)

    def bar(number: float) -> str:
        length = round(_BAR * (number - low) / (high - low)) if math.isfinite(number) and high > low else 0
        return ("#" * length).ljust(_BAR)

    yield []
    yield [(f"  {'step':>6}  {'original ' + curve.name:<{_BAR + 14}}  migrated {curve.name}", "bold")]
    for step, old, new in points:
        yield [f"  {step:>6}  {old:<13.7g} ", (bar(old), "blue"), f"  {new:<13.7g} ", (bar(new).rstrip(), "cyan")]
    yield []


def as_json(result: Result) -> str:
    failure, loss = result.failure, result.loss
    document = {
        "verdict": result.verdict,
        "program": result.program,
        "tensorflow": result.tensorflow,
        "reference": result.reference and {"kind": result.reference, "tensorflow": result.reference_tensorflow},
        "reason": result.reason,
        "failure": failure
        and {
            "error": failure.error,
            "locations": [_json_spot(spot) for spot in failure.spots],
            "help": failure.explanation,
            "output": failure.output,
        },
        "compared": result.compared and result.compared._asdict(),
        "largest_difference": result.largest and _json_difference(result.largest),
        "differences": [_json_difference(difference) for difference in result.differences],
        "intended_by": result.intended_by,
        "excused": [
            {"reason": reason, "count": count, "largest": _json_difference(largest)}
            for reason, count, largest in result.excused
        ],
        "training": result.training,
        "lockstep": result.in_lockstep,
        "drift": [
            {"name": name, "steps": [step for step, _ in points], "relative": [_json_number(gap) for _, gap in points]}
            for name, points in result.drift
        ],
        "loss": loss
        and {
            "name": loss.name,
            "steps": [step for step, _, _ in loss.points],
            "original": [_json_number(old) for _, old, _ in loss.points],
            "migrated": [_json_number(new) for _, _, new in loss.points],
        },
        "notes": result.notes,
    }
    return json.dumps(document, indent=2, allow_nan=False)


def _json_difference(difference: Difference) -> dict[str, Any]:
    return {
        "kind": difference.kind,
        "name": difference.name,
        "step": difference.step,
        "detail": difference.detail,
        "relative": _json_number(difference.relative),
        "location": _json_spot(difference.spot),
        "updated_at": _json_spot(difference.update),
        "changed_inputs": [_json_spot(spot) for spot in difference.edited_inputs],
    }


def _json_spot(spot: Spot | None) -> dict[str, Any] | None:
    return spot and {**spot._asdict(), "path": shown_path(spot.path)}


def _json_number(number: float) -> float | None:
    return number if math.isfinite(number) else None
