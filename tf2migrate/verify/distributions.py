"""Well-known packages: the distribution behind each import, and its newest release that suits TensorFlow 1 code.

Only a name from here, from the project's requirements or from the user is ever installed. An import's name alone may
belong to a stranger's package.
"""

from typing import NamedTuple


class Distribution(NamedTuple):
    name: str
    newest: str = ""  # of early 2020, or the last before one that removed what old code uses
    first_on_37: str = ""  # if it is compiled: its first release with wheels for Python 3.7


_ROWS = (
    ("Bio", "biopython", "1.76", "1.72"),
    ("bs4", "beautifulsoup4", "4.8.2"),
    ("click", "click", "7.1.2"),
    ("cloudpickle", "cloudpickle", "1.3.0"),
    ("colorama", "colorama"),
    ("Cython pyximport", "cython", "0.29.37"),
    ("dateutil", "python-dateutil", "2.8.2"),
    ("dill", "dill", "0.3.1.1"),
    ("docopt", "docopt"),
    ("easydict", "easydict", "1.9"),
    ("fire", "fire", "0.3.1"),
    ("flask", "flask", "1.1.4"),
    ("future past", "future"),
    ("gensim", "gensim", "3.8.3"),
    ("gin", "gin-config", "0.3.0"),
    ("graph_nets", "graph-nets", "1.0.5"),
    ("gym", "gym", "0.15.7"),
    ("h5py", "h5py", "2.10.0", "2.8.0"),
    ("imageio", "imageio", "2.6.1"),
    ("imgaug", "imgaug", "0.3.0"),
    ("imutils", "imutils"),
    ("inflect", "inflect", "4.1.0"),
    ("IPython", "ipython", "7.16.3"),
    ("jieba", "jieba"),
    ("joblib", "joblib", "0.14.1"),
    ("keras", "keras", "2.2.4"),
    ("librosa", "librosa", "0.7.2"),
    ("", "llvmlite", "0.31.0", "0.24.0"),
    ("lmdb", "lmdb"),
    ("lxml", "lxml", "4.5.2", "4.2.3"),
    ("matplotlib mpl_toolkits pylab", "matplotlib", "3.1.3", "2.2.2"),
    ("networkx", "networkx", "2.2"),
    ("nibabel", "nibabel", "2.5.2"),
    ("nltk", "nltk", "3.4.5"),
    ("numba", "numba", "0.48.0", "0.39.0"),
    ("numpy", "numpy", "1.18.5", "1.14.5"),
    ("cv2", "opencv-python", "4.2.0.32", "3.4.2.16"),
    ("openpyxl", "openpyxl", "3.0.3"),
    ("pandas", "pandas", "0.25.3", "0.23.2"),
    ("PIL", "pillow", "6.2.2", "5.2.0"),
    ("progressbar", "progressbar2", "3.50.1"),
    ("psutil", "psutil"),
    ("pydot", "pydot", "1.4.2"),
    ("pytest", "pytest", "5.4.3"),
    ("pytz", "pytz"),
    ("pywt", "pywavelets", "1.1.1", "1.0.0"),
    ("yaml", "pyyaml", "5.3.1"),
    ("regex", "regex", "2020.2.20"),
    ("requests", "requests", "2.27.1"),
    ("resampy", "resampy", "0.2.2"),
    ("skimage", "scikit-image", "0.16.2", "0.14.1"),
    ("sklearn", "scikit-learn", "0.22.2", "0.19.2"),
    ("scipy", "scipy", "1.2.3", "1.1.0"),
    ("seaborn", "seaborn", "0.9.1"),
    ("sentencepiece", "sentencepiece", "0.1.85"),
    ("sonnet", "dm-sonnet", "1.36"),
    ("soundfile", "soundfile", "0.10.3.post1"),
    ("statsmodels", "statsmodels", "0.10.2", "0.9.0"),
    ("sympy", "sympy", "1.5.1"),
    ("tables", "tables", "3.6.1", "3.4.4"),
    ("tabulate", "tabulate", "0.8.10"),
    ("tensorflow_hub", "tensorflow-hub", "0.7.0"),
    ("tensorflow_probability", "tensorflow-probability", "0.8.0"),
    ("tf_slim", "tf-slim", "1.1.0"),
    ("tflearn", "tflearn", "0.3.2"),
    ("tqdm", "tqdm", "4.43.0"),
    ("unidecode", "unidecode", "1.1.1"),
    ("xlrd", "xlrd", "1.2.0"),
)
KNOWN = {name: Distribution(name, *releases) for _, name, *releases in _ROWS}
BY_IMPORT = {module: KNOWN[name] for modules, name, *_ in _ROWS for module in modules.split()}
# Modules that went before the release above.
REMOVED_EARLIER = {
    **dict.fromkeys(
        ("sklearn.cross_validation", "sklearn.grid_search", "sklearn.learning_curve"),
        KNOWN["scikit-learn"]._replace(newest="0.19.2"),
    ),
    "keras.utils.visualize_util": KNOWN["keras"]._replace(newest="1.2.2"),
}
