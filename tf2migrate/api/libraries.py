"""What Python and the libraries around TensorFlow have dropped since TF 1.15's day.

The tables beside this file are measured, and list everything. This file adds what can't be measured: which name does
the same job, and what to do where none does.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from tf2migrate.api.table import Table, prefixes

NAMES = Table("library_names.tsv")
MEMBERS = Table("library_members.tsv")
CALLS = Table("library_calls.tsv")
_NEIGHBOURS = ("PIL", "h5py", "matplotlib", "mpl_toolkits", "networkx", "pandas", "sklearn", "yaml")
KNOWN_PACKAGES = ("numpy", "scipy", "pylab", *_NEIGHBOURS)
_NO_SUCCESSOR = "nothing took its place under a name that we know; see the library's release notes"


class Change(NamedTuple):
    name: str  # it stands for the names under it too
    new: str | None
    advice: str = ""


class Changes(NamedTuple):
    """Of the packages that `covers` accepts. `moved` gives the new name, and `gone` says what to do."""

    covers: Callable[[str], bool]
    moved: dict[str, str]
    gone: dict[str, str]
    is_numpy_1: bool = False

    def lookup(self, name: str) -> Change | None:
        for key in prefixes(name) if self.covers(name.partition(".")[0]) else ():
            if key in self.moved:
                return Change(key, self.moved[key])
            if key in self.gone:
                return Change(key, None, self.gone[key])
            if (row := NAMES.get(key)) and not (self.is_numpy_1 and row[2]):
                advice = next((self.gone[outer] for outer in prefixes(key) if outer in self.gone), _NO_SUCCESSOR)
                return Change(key, row[1] or None, advice)
        return None


def _moved(old: str, new: str, names: str) -> dict[str, str]:
    """Each word is a name, or `old_name:new_name`."""
    pairs = (word.split(":") for word in names.split())
    return {f"{old}.{pair[0]}": f"{new}.{pair[-1]}" for pair in pairs}


def _gone(module: str, names: str, advice: str) -> dict[str, str]:
    return {f"{module}.{name}": advice for name in names.split()}


# TensorFlow 2.15 runs on NumPy 1.26, and later versions on NumPy 2.
NUMPY_1 = Changes(
    "numpy".__eq__,
    {
        **_moved("numpy", "builtins", "bool complex float int object str long:int unicode:str alen:len"),
        "numpy.rank": "numpy.ndim",
        "numpy.typeDict": "numpy.sctypeDict",
        "numpy.loads": "pickle.loads",
        "numpy.sys": "sys",
        "numpy.warnings": "warnings",
    },
    {
        "numpy.asscalar": "call the array's item method",
        **_gone("numpy", "fv ipmt irr mirr nper npv pmt ppmt pv rate", "take it from the numpy-financial package"),
    },
    is_numpy_1=True,
)
_NUMPY_2_NAMES = """
    Inf:inf Infinity:inf infty:inf PINF:inf NaN:nan NAN:nan alltrue:all sometrue:any product:prod cumproduct:cumprod
    round_:round mat:asmatrix trapz:trapezoid float_:float64 complex_:complex128 cfloat:complex128
    singlecomplex:complex64 longfloat:longdouble bool8:bool_ int0:intp uint0:uintp string_:bytes_ unicode_:str_
"""
NUMPY_2 = Changes(
    "numpy".__eq__,
    {
        **NUMPY_1.moved,
        **_moved("numpy", "numpy", _NUMPY_2_NAMES),
        **_moved("numpy", "numpy.exceptions", "AxisError ComplexWarning RankWarning VisibleDeprecationWarning"),
        "numpy.math": "math",
    },
    {
        **NUMPY_1.gone,
        "numpy.NINF": "write -np.inf",
        "numpy.asfarray": "call np.asarray with a float dtype",
        "numpy.cast": "call np.asarray(value, dtype)",
        "numpy.compat": "use Python 3's own names",
        "numpy.find_common_type": "use np.result_type",
        "numpy.in1d": "use np.isin, which doesn't flatten its result",
        "numpy.msort": "call np.sort(array, axis=0)",
        **_gone("numpy", "issctype issubsctype obj2sctype sctypes", "use np.dtype and np.issubdtype"),
        **_gone("numpy", "recfromcsv recfromtxt", "use np.genfromtxt"),
    },
)

SCIPY_IMAGES = "tf1_support.scipy_misc"
_WINDOWS = """
    barthann bartlett blackman blackmanharris bohman boxcar chebwin cosine exponential flattop gaussian
    general_gaussian hamming hann hanning:hann kaiser nuttall parzen triang tukey
"""
SCIPY = Changes(
    "scipy".__eq__,
    {
        **_moved("scipy.misc", SCIPY_IMAGES, "bytescale fromimage imread imresize imrotate imsave toimage"),
        **_moved("scipy.ndimage", SCIPY_IMAGES, "imread"),
        **_moved("scipy.misc", "scipy.special", "comb factorial factorial2 factorialk logsumexp"),
        **_moved("scipy.misc", "scipy.interpolate", "pade"),
        **_moved("scipy", "numpy", _NUMPY_2_NAMES),
        # These gave complex results outside the real domain.
        **_moved("scipy", "numpy.emath", "arccos arcsin arctanh log log10 log2 power sqrt"),
        **_moved("scipy.linalg", "numpy", "kron tri tril triu"),
        **_moved("scipy.linalg", "scipy.linalg", "pinv2:pinv"),
        **_moved("scipy.integrate", "scipy.integrate", "cumtrapz:cumulative_trapezoid trapz:trapezoid"),
        **_moved("scipy.signal", "scipy.signal.windows", _WINDOWS),
        "scipy.sparse.linalg.eigen.arpack": "scipy.sparse.linalg",
        "scipy.sparse.linalg.arpack": "scipy.sparse.linalg",
    },
    {
        **_gone("scipy.misc", "ascent electrocardiogram face", "take it from scipy.datasets, which needs pooch"),
        **_gone("scipy.misc", "imfilter imshow", "use Pillow's Image.filter or Image.show"),
        **_gone("scipy.misc", "central_diff_weights derivative", "use scipy.differentiate"),
        **_gone("scipy.signal", "cwt morlet ricker", "use the PyWavelets package"),
        "scipy.integrate.simps": "use simpson(y, x=x), whose result differs for an even number of points",
        "scipy.interpolate.interp2d": "use RectBivariateSpline on a grid, and bisplrep for scattered points",
        "scipy.interpolate.spline": "use make_interp_spline(x, y)(new_x)",
        "scipy.stats.binom_test": "use binomtest(...).pvalue",
        "scipy.stats.itemfreq": "use np.unique(values, return_counts=True)",
    },
)

_ABSTRACT_CLASSES = """
    AsyncGenerator AsyncIterable AsyncIterator Awaitable Callable Collection Container Coroutine Generator Hashable
    ItemsView Iterable Iterator KeysView Mapping MappingView MutableMapping MutableSequence MutableSet Reversible
    Sequence Set Sized ValuesView
"""
STANDARD_LIBRARY = Changes(
    lambda package: package not in (*KNOWN_PACKAGES, "tensorflow"),
    {
        **_moved("collections", "collections.abc", _ABSTRACT_CLASSES),
        **_moved("base64", "base64", "decodestring:decodebytes encodestring:encodebytes"),
        **_moved("itertools", "builtins", "ifilter:filter imap:map izip:zip"),
        **_moved("itertools", "itertools", "ifilterfalse:filterfalse izip_longest:zip_longest"),
        **_moved("string", "string", "letters:ascii_letters lowercase:ascii_lowercase uppercase:ascii_uppercase"),
        **_moved("string", "builtins", "atof:float atoi:int atol:int"),
        **_moved("string", "builtins.str", "lower lstrip maketrans replace rstrip split strip upper"),
        **_moved("types", "builtins", "BooleanType:bool DictType:dict FloatType:float IntType:int ListType:list"),
        **_moved("types", "builtins", "LongType:int StringType:str TupleType:tuple UnicodeType:str"),
        **_moved("urllib", "urllib.parse", "quote quote_plus unquote unquote_plus urlencode"),
        **_moved("urllib", "urllib.request", "pathname2url urlopen urlretrieve"),
        **_moved("urllib2", "urllib.parse", "quote unquote"),
        **_moved("urllib2", "urllib.error", "HTTPError URLError"),
        **_moved("urllib2", "urllib.request", "Request build_opener install_opener urlopen"),
        **_moved("commands", "subprocess", "getoutput"),
        **_moved("sets", "builtins", "ImmutableSet:frozenset Set:set"),
        "ConfigParser": "configparser",
        "HTMLParser": "html.parser",
        "Queue": "queue",
        "SocketServer": "socketserver",
        "StringIO.StringIO": "tf1_support.py2.StringIO",
        "cStringIO.StringIO": "tf1_support.py2.StringIO",
        "Tkinter": "tkinter",
        "__builtin__": "builtins",
        "cPickle": "pickle",
        "copy_reg": "copyreg",
        "fractions.gcd": "math.gcd",
        "httplib": "http.client",
        "imp.reload": "importlib.reload",
        "os.getcwdu": "os.getcwd",
        "pipes.quote": "shlex.quote",
        "sys.maxint": "sys.maxsize",
        "thread": "_thread",
        "time.clock": "time.perf_counter",
        "urlparse": "urllib.parse",
    },
    {
        "inspect.getargspec": "use getfullargspec, whose result has seven fields and calls `keywords` `varkw`",
        "inspect.ArgSpec": "use FullArgSpec, which has seven fields",
        "inspect.formatargspec": "use str(inspect.signature(function))",
        "imp": "use importlib; Python 3.11 is the last that has imp",
        **dict.fromkeys(("StringIO", "cStringIO"), "use io.StringIO for text, and io.BytesIO for bytes"),
        **_gone("platform", "dist linux_distribution", "use platform.freedesktop_os_release"),
    },
)

OLD_SKLEARN, OLD_NETWORKX = "tf1_support.old_sklearn", "tf1_support.old_networkx"
_SELECTION = "cross_val_predict cross_val_score train_test_split"
_MATRICES = "to_numpy_matrix to_scipy_sparse_matrix"
_SUMMARIES = """
    audio_pb custom_scalar custom_scalar_pb histogram_pb image_pb pr_curve pr_curve_pb pr_curve_raw_data_op
    pr_curve_raw_data_pb pr_curve_streaming_op scalar_pb text_pb
"""
NEIGHBOURS = Changes(
    (*_NEIGHBOURS, "tensorboard").__contains__,
    {
        **_moved("tensorboard.summary", "tensorboard.summary.v1", _SUMMARIES),
        **_moved("PIL.Image", "PIL.Image", "ANTIALIAS:LANCZOS CUBIC:BICUBIC LINEAR:BILINEAR"),
        **_moved(
            "networkx", "networkx", "from_numpy_matrix:from_numpy_array OrderedGraph:Graph OrderedDiGraph:DiGraph"
        ),
        **_moved("networkx", "networkx", "from_scipy_sparse_matrix:from_scipy_sparse_array pagerank_scipy:pagerank"),
        **_moved("networkx", OLD_NETWORKX, f"{_MATRICES} connected_component_subgraphs read_gpickle write_gpickle"),
        **_moved("pandas", "pandas.plotting", "scatter_matrix"),
        **_moved("sklearn.cross_validation", "sklearn.model_selection", _SELECTION),
        **_moved("sklearn.cross_validation", OLD_SKLEARN, "KFold ShuffleSplit StratifiedKFold StratifiedShuffleSplit"),
        **_moved("sklearn.grid_search", "sklearn.model_selection", "GridSearchCV ParameterGrid RandomizedSearchCV"),
        **_moved("sklearn.metrics", "sklearn.metrics", "calinski_harabaz_score:calinski_harabasz_score"),
        **_moved("sklearn.utils.linear_assignment_", OLD_SKLEARN, "linear_assignment"),
        "matplotlib.mlab.normpdf": "scipy.stats.norm.pdf",
        "sklearn.datasets.samples_generator": "sklearn.datasets",
        "sklearn.externals.joblib": "joblib",
        "sklearn.externals.six": "six",
        "sklearn.preprocessing.Imputer": f"{OLD_SKLEARN}.Imputer",
    },
    {
        "matplotlib.pyplot.hold": "remove it: axes always hold now, until you call cla",
        "sklearn.cross_validation": "use sklearn.model_selection, whose splitters take the data in their split method",
        "sklearn.datasets.fetch_mldata": "use fetch_openml",
        "sklearn.datasets.load_boston": "scikit-learn no longer has this data; load it from a file of your own",
        **_gone("sklearn.mixture", "DPGMM GMM VBGMM", "use GaussianMixture or BayesianGaussianMixture"),
    },
)
