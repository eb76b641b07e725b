"""The oldest releases of other packages that run beside current TensorFlow, its Python and its NumPy."""

import re

# For NumPy 2, and for the NumPy 1.26 and Python 3.9 of TensorFlow 2.15.
OLDEST = {
    "gensim": ("4.4", "4"),
    "h5py": ("3.11", "3"),
    "librosa": ("0.10.2", "0.9"),
    "matplotlib": ("3.8.4", "3.3.3"),
    "networkx": ("2.6", "2.6"),
    "numba": ("0.60", "0.58"),
    "numpy": ("2", "1.23.5"),
    "opencv-python": ("4.10", "4.4"),
    "pandas": ("2.2.2", "1.1.3"),
    "pillow": ("9.1", "9.1"),
    "pyyaml": ("6", "5.3"),
    "scikit-image": ("0.23.1", "0.18"),
    "scikit-learn": ("1.4.2", "0.24"),
    "scipy": ("1.13", "1.5.4"),
}
# The rules move code to the current releases of these, so their pins can simply go.
MIGRATED = ("h5py", "matplotlib", "numpy", "pandas", "pillow", "pyyaml", "scikit-learn", "scipy")
# Copies of Python 3's library for Python 2, which don't install on Python 3, or break it.
BACKPORTS = ("enum34", "functools32", "futures", "subprocess32")
# A version of these that was chosen beside TensorFlow 1 can't be installed beside TensorFlow 2.
TIED_TO_TENSORFLOW = re.compile(
    r"absl-py|cudatoolkit|cudnn|flatbuffers|gast|google-pasta|grpcio|h5py|keras|numpy|opt-einsum|pillow|protobuf|scipy"
    r"|six|tensorboard|tensorflow-estimator|tensorflow-probability|termcolor|tf-slim|typing-extensions|werkzeug|wrapt"
)
# Both targets run on it.
PYTHON = "3.11"
