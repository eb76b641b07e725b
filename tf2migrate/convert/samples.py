"""Inputs to try a model on: the user's own, or random ones of sizes that the original accepts."""

import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from tf2migrate.convert.job import Refusal, first_line
from tf2migrate.convert.network import Shape, shown_shape

Sample = list[Any]
FIXED_DRAW = 0.25  # stands for every random number while the two models are compared
_SIZES = (32, 64, 224, 256, 299, 12, 7, 28, 128, 512)
_LENGTHS = (2**14, 2**14 + 2**12)  # of audio or a genome


class Failed(Exception):
    """The original does not run on these inputs."""


@dataclass
class Expected:
    """What an input takes."""

    name: str
    dtype: str
    shape: Shape | None
    limit: int | Literal["length"] = 2  # of an integer: a table's size, or the length of the other inputs
    is_index: bool = False  # whole numbers, though its type may be a float


def read_sample(path: str, inputs: Sequence[Expected]) -> Sample:
    """Arrays are found by the inputs' names. A lone input also takes `x`, or the only array that fits."""
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = {key: file[key] for key in file.files}
    except (OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise Refusal(f"{path} is not an .npz file of plain arrays: {first_line(error)}") from None
    sample = []
    for each in inputs:
        keys = [key for key in (each.name, each.name + ":0", each.name.rpartition("/")[2]) if key in arrays]
        if not keys and len(inputs) == 1:
            fitting = [key for key, array in arrays.items() if _fits(array, each.shape)]
            keys = ["x"] if "x" in arrays else list(arrays) if len(arrays) == 1 else fitting[: len(fitting) == 1]
        if not keys:
            raise Refusal(f"{path} has no array for the input {each.name}; it has {', '.join(arrays) or 'none'}")
        array = arrays[keys[0]]
        if not _fits(array, each.shape) or not array.size:
            raise Refusal(f"{keys[0]} in {path} is {array.shape}, but {each.name} is {shown_shape(each.shape)}")
        if (array.dtype.kind in "SU") != (each.dtype == "string"):
            raise Refusal(f"{keys[0]} in {path} holds {array.dtype}, but {each.name} takes {each.dtype}")
        sample.append(array.astype(object if each.dtype == "string" else each.dtype))
    return sample


def trials(
    inputs: Sequence[Expected], given: Sample | None, run: Callable[[Sample], Any], batches: Sequence[int] = ()
) -> list[tuple[Sample, Any]]:
    """Samples that `run` accepts, with its results. They differ in every size that the original leaves open.

    `batches` are the sizes to try if the original turns out to take only one.
    """
    done: list[tuple[Sample, Any]] = []
    if given is not None:
        try:
            done.append((given, run(given)))
        except Failed as failure:
            raise Refusal(f"the original does not run on the sample: {first_line(failure.args[0])}") from None
        ranked = zip(inputs, given, strict=True)
        inputs = [
            e if e.shape is not None else Expected(e.name, e.dtype, (None, *a.shape[1:])[: a.ndim]) for e, a in ranked
        ]
    for each in inputs if given is None else ():
        if each.shape is None or each.dtype == "string":
            problem = "takes strings" if each.dtype == "string" else "has no stated shape"
            raise Refusal(f"the input {each.name} {problem}; pass an example with --sample FILE.npz")
    first_failure = None
    for sample in _attempts(inputs, given, done, batches):
        try:
            done.append((sample, run(sample)))
        except Failed as failure:
            first_failure = first_failure or failure
    if not done:
        assert first_failure
        cause = first_line(first_failure.args[0])
        raise Refusal(f"the original does not run on random inputs; pass real ones with --sample FILE.npz ({cause})")
    return done


def _attempts(
    inputs: Sequence[Expected], given: Sample | None, done: list[tuple[Sample, Any]], batches: Sequence[int]
) -> Iterator[Sample]:
    """Looks at `done` as it grows, to stop once there are enough."""
    random = np.random.default_rng(0)
    has_sizes = any(None in (each.shape or ())[1:] for each in inputs)

    def drawn(batch: int, size: int, step: int = 0) -> Sample:
        shapes = [
            tuple(
                dim if dim is not None else size + step * axis if axis else batch
                for axis, dim in enumerate(e.shape or ())
            )
            for e in inputs
        ]
        length = min((shape[1] for shape in shapes if len(shape) > 1), default=2)
        return [_draw(random, each, shape, length) for each, shape in zip(inputs, shapes, strict=True)]

    def new_batch() -> int:
        return 3 if any(array.shape[:1] == (2,) for sample, _ in done for array in sample) else 2

    if all(each.dtype != "string" for each in inputs) and (has_sizes or given is None):
        taken = {dim for array in given or () for dim in array.shape[1:]}
        sizes = _SIZES + _LENGTHS * all((each.shape or ())[1:].count(None) < 2 for each in inputs)
        for size in [size for size in sizes if size not in taken] if has_sizes else (0, 0):
            if len(done) < 2:
                yield drawn(new_batch(), size)
                if len(done) == 2 and has_sizes:  # uneven sizes show how a model pads and rounds
                    yield drawn(2, size + 3, 2)
        for size in (4, 6) if not done and has_sizes else ():  # the batch may lie along another axis
            yield drawn(size, size)
        for batch in (*batches, 1):
            for size in (_SIZES if has_sizes else (0, 0)) if not done else ():
                if len(done) < 2:
                    yield drawn(batch, size)
    if len(done) == 1:
        pairs = zip(inputs, done[0][0], strict=True)
        yield [_other_batch(array) if (each.shape or ())[:1] == (None,) else array for each, array in pairs]


def _other_batch(array: Any) -> Any:
    return array[:2] if len(array) > 2 else np.concatenate([array, array[:1]])


def _draw(random: Any, expected: Expected, shape: tuple[int, ...], length: int) -> Any:
    if "float" in expected.dtype and not expected.is_index:
        return np.asarray(random.random(shape), expected.dtype)
    if expected.limit == "length":
        lengths = np.asarray(random.integers(1, length + 1, shape), expected.dtype)
        lengths.flat[0] = length
        return lengths
    values = np.asarray(random.integers(0, 256 if expected.dtype == "uint8" else expected.limit, shape), expected.dtype)
    if expected.is_index and values.ndim > 1 and values.shape[1] > 2:
        values[-1, -2:] = 0  # padding, which a model may mask
    return values


def _fits(array: Any, shape: Shape | None) -> bool:
    if shape is None:
        return True
    return array.ndim == len(shape) and all(dim in (None, size) for dim, size in zip(shape, array.shape, strict=True))
