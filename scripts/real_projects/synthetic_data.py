"""The kinds of data that manifest.json asks for. Each is written under the folder that the program runs in."""

import gzip
import pickle
import re
import struct
from pathlib import Path

import numpy as np
from PIL import Image


def _new(folder: Path, name: str) -> Path:
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def folders(folder: Path, *names: str) -> None:
    for name in names:
        (folder / name).mkdir(parents=True, exist_ok=True)


def lines(folder: Path, name: str, count: int, template: str, header: str = "") -> None:
    """In the template, `<i>` counts the lines, `<7>` is a random integer below 7, and `<f>` a random fraction."""
    random = np.random.RandomState(0)

    def filled(index: int) -> str:
        fields = {"i": lambda: index, "f": lambda: round(random.rand(), 4)}
        return re.sub(
            r"<(\w+)>", lambda at: str(fields[at[1]]() if at[1] in fields else random.randint(int(at[1]))), template
        )

    rows = [header] * bool(header) + [filled(index) for index in range(count)]
    _new(folder, name).write_text("\n".join([*rows, ""]), encoding="utf-8")


def table(folder: Path, name: str, rows: int, columns: int, scale: float = 1.0, separator: str = ",") -> None:
    np.savetxt(_new(folder, name), scale * np.random.RandomState(0).uniform(0.1, 1, (rows, columns)), "%.4f", separator)


def images(folder: Path, pattern: str, count: int, size: int) -> None:
    random = np.random.RandomState(0)
    for index in range(count):
        Image.fromarray(random.randint(0, 256, (size, size, 3), "uint8")).save(_new(folder, pattern.format(index)))


def characters(folder: Path, name: str, count: int) -> None:
    """An alphabet of Omniglot, with two drawings of each character."""
    random = np.random.RandomState(0)
    for index in range(2 * count):
        path = _new(folder, f"{name}/character{index // 2}/{index}.png")
        Image.fromarray(random.rand(28, 28) > 0.5).save(path)


def mnist(folder: Path, name: str, train: int = 60000, compressed: bool = True) -> None:
    for part, count in (("train", train), ("t10k", train // 6)):
        labels = (np.arange(count) % 10).astype("uint8")
        pixels = np.zeros((count, 28, 28), "uint8")
        pixels[np.arange(count), 4 + 2 * labels] = 200
        for kind, array in (("images-idx3", pixels), ("labels-idx1", labels)):
            data = struct.pack(f">{1 + array.ndim}I", 2048 + array.ndim, *array.shape) + array.tobytes()
            path = _new(folder, f"{name}/{part}-{kind}-ubyte{'.gz' * compressed}")
            path.write_bytes(gzip.compress(data, 1) if compressed else data)


def arrays(folder: Path, name: str, fields: dict[str, list[int]]) -> None:
    """An .npz file. Each field gives the bound of its integers, or 0 for fractions, and then its shape."""
    random = np.random.RandomState(0)
    made = {key: random.randint(0, top, shape) if top else random.rand(*shape) for key, (top, *shape) in fields.items()}
    np.savez(_new(folder, name), **made)


def vocabulary(folder: Path, name: str, count: int) -> None:
    """A pickled dictionary from the words "0", "1" and so on to their numbers, which Python 2 can read too."""
    _new(folder, name).write_bytes(pickle.dumps({str(index): index for index in range(count)}, 2))


def settings(folder: Path, name: str, values: dict[str, object]) -> None:
    """Changes `key = value` or `key: value` lines, for a program that has no option to make it shorter."""
    text = (folder / name).read_bytes()
    for key, value in values.items():
        text = re.sub(rf"(?m)^([ \t]*{key} *[=:] *)[^\r\n]*".encode(), rf"\g<1>{value}".encode(), text)
    (folder / name).write_bytes(text)


def sessions(folder: Path, name: str, count: int) -> None:
    """A pickled pair: sequences of items of unequal lengths, and the item that follows each."""
    sequences = [list(range(1, 2 + index % 4)) for index in range(count)]
    _new(folder, name).write_bytes(pickle.dumps((sequences, [len(each) + 1 for each in sequences]), 2))


def counts(folder: Path, name: str, rows: int, columns: int) -> None:
    np.save(_new(folder, name), np.random.RandomState(0).randint(0, 2, (rows, columns)).astype("float32"))


def cifar(folder: Path, pattern: str, names: list[object], count: int) -> None:
    pixels = np.random.RandomState(0).randint(0, 256, (count, 3072), "uint8")
    # Python 2's NumPy can't unpickle today's arrays, so the pickle asks it to make one.
    batch = {
        "data": _Call(np.ndarray, pixels.shape, "uint8", _Call(bytearray, pixels.ravel().tolist())),
        "labels": [1] * count,
    }
    for name in names:
        _new(folder, pattern.format(name)).write_bytes(pickle.dumps(batch, 2))


class _Call:
    def __init__(self, function: object, *arguments: object) -> None:
        self._reduced = function, arguments

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        return self._reduced
