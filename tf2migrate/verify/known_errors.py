"""Errors that only show when a migrated program runs, and what to do about each."""

import re

from tf2migrate.verify.distributions import BY_IMPORT

_DISTRIBUTIONS = {"absl": "absl-py", "tf_keras": "tf-keras"} | {module: each.name for module, each in BY_IMPORT.items()}
_SEE_CHECK = "`tf2migrate check` says what it needs."
# The first pattern that matches wins. Its groups fill the text's fields.
_EXPLANATIONS = (
    (
        r"inhomogeneous shape",
        "NumPy no longer makes an array from rows of different lengths by itself. Pass dtype=object, or pad the rows.",
    ),
    (
        r"only 0-dimensional arrays can be converted to Python scalars",
        "NumPy no longer turns a one-element array into a number by itself. Use .item(), or index it.",
    ),
    (
        r"number, not 'Series'|required, not Series",
        "pandas no longer turns a Series of one element into a number by itself. Use .item().",
    ),
    (
        r"Cannot perform reduction '(\w+)' with string|does not support operation '(\w+)'",
        "pandas no longer leaves columns of text out of {0}. Pass numeric_only=True.",
    ),
    (
        r"Invalid value [\s\S]* for dtype '(\w+)'",
        "pandas no longer widens a column of {0} to hold a new value. Convert the column with .astype first.",
    ),
    (
        r"Python integer (-?\d+) out of bounds for (\w+)",
        "NumPy 2 no longer widens {1} to hold a Python integer such as {0}. Convert the array with .astype(int) first.",
    ),
    (
        r"Unable to avoid copy while creating an array",
        "In NumPy 2, copy=False forbids a copy instead of avoiding one. Use np.asarray.",
    ),
    (
        r"Object arrays cannot be loaded when allow_pickle=False",
        "np.load no longer unpickles by default. If you trust the file, pass allow_pickle=True.",
    ),
    (
        r"arrays to stack must be passed as a \"sequence\"",
        "NumPy's stacking functions no longer take a generator or a map. Wrap the argument in list().",
    ),
    (
        r"'(?:numpy\.)?float(?:64|32)?' object cannot be interpreted as an integer",
        "NumPy and Python no longer take a float as a size or a count. Use // or int().",
    ),
    (
        r"Population must be a sequence",
        "random.sample no longer takes a set or a dict's keys. Pass sorted(...) of it.",
    ),
    (
        r"invalid mode: '\w*U\w*'",
        "Python 3.11 dropped the file mode U. Leave it out: universal newlines are the default.",
    ),
    (
        r"load\(\) missing 1 required positional argument: 'Loader'",
        "PyYAML 6 needs a loader. Use yaml.safe_load.",
    ),
    (
        r"'(?:DataFrame|Series)' object has no attribute '(as_matrix|ix|append|iteritems)'",
        "pandas has removed .{0}. Use .to_numpy() for as_matrix, .loc for ix, pd.concat for append, "
        "and .items() for iteritems.",
    ),
    (
        r"No module named '(tensorflow\.[\w.]+)'|module 'tensorflow[\w.]*' has no attribute '(\w+)'",
        "This TensorFlow has no {0}. If the line is the project's, "
        + _SEE_CHECK
        + " If it is a library's, upgrade that.",
    ),
    (
        r"No module named 'tf1_support",
        "The program can't see tf1_support/ from where it runs. Put the folder that holds it on PYTHONPATH.",
    ),
    (
        r"No module named '(imp|distutils)'",
        "Python 3.12 removed {0}. Use importlib for imp; for distutils, install setuptools.",
    ),
    (
        r"TensorBoard is not installed|TBNotInstalledError",
        "TensorFlow no longer installs TensorBoard, which tf.summary needs: pip install tensorboard",
    ),
    (
        r"Keras cannot be imported|`tf_keras` package is not installed",
        "The program needs Keras 2: pip install tf-keras",
    ),
    (
        r"is not available with Keras 3",
        "This needs Keras 2: pip install tf-keras, and set TF_USE_LEGACY_KERAS=1 before TensorFlow is first imported.",
    ),
    (
        r"not (?:compatible with|supported (?:with|when)) eager execution|The Session graph is empty",
        "This is graph code, running eagerly. Call tf.compat.v1.disable_v2_behavior() first; if the program has "
        "nothing that shows it was written for TF1, pass --from tf1.",
    ),
    (
        r"'(?:int|NoneType)' object has no attribute 'value'",
        "In TF2 a shape's dimension is a plain int or None. Drop .value, or use tf.compat.dimension_value.",
    ),
    (
        r"(?:Tensor|Variable) is unhashable",
        "In TF2, == compares tensors by element, so they can't be keys. Use tensor.ref() as the key.",
    ),
    (
        r"A KerasTensor cannot be used as input to a TensorFlow function",
        "Keras 3 can't apply a TensorFlow op to a layer's symbolic output. Use keras.ops, or a Lambda layer.",
    ),
    (
        r"Descriptors cannot (?:not )?be created directly",
        "This generated code is older than the installed protobuf. For TensorFlow 1.15: pip install 'protobuf<3.21'. "
        "For the project's own _pb2.py files: run protoc again.",
    ),
    (
        r"URLError|URL fetch failure|ConnectionError|Temporary failure in name resolution",
        "The program tried to download something. Put the file where it looks first, and run this again.",
    ),
    (
        r"the following arguments are required|flag --\w+=None|Flag --\w+ must",
        "The program needs arguments. Give them after its name (for `fix --verify`, in --run COMMAND).",
    ),
    (
        r"EOFError: EOF when reading a line",
        "The program waits for typed input, and verify gives it none.",
    ),
)


def explain(error: str) -> str | None:
    for pattern, text in _EXPLANATIONS:
        if match := re.search(pattern, error):
            return text.format(*filter(None, match.groups()))
    if match := re.search(r"No module named '(\w+)'", error):
        if match[1] in _DISTRIBUTIONS:
            return f"The interpreter lacks a package: pip install {_DISTRIBUTIONS[match[1]]}"
        return (
            f"The interpreter can't find {match[1]}. Install the package that has it, or put its folder on PYTHONPATH."
        )
    if match := re.search(r"No module named '(\w+)\.|module '(numpy|scipy)[\w.]*' has no attribute", error):
        return f"The installed {match[1] or match[2]} is newer than this code, and has moved or removed that name."
    return None
