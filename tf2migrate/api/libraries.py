"""Names that NumPy, SciPy, the standard library and a few of their neighbours have dropped since TF 1.15's day."""


class Changes:
    """`moved` gives the new name, and `gone` says what to do. A key stands for the names under it too."""

    def __init__(self, moved: dict[str, str], gone: dict[str, str]) -> None:
        self.moved, self.gone = moved, gone
        self.packages = tuple({name.partition(".")[0] for name in (*moved, *gone)})


def _moved(old: str, new: str, names: str) -> dict[str, str]:
    """Each word is a name, or `old_name:new_name`."""
    pairs = (word.split(":") for word in names.split())
    return {f"{old}.{pair[0]}": f"{new}.{pair[-1]}" for pair in pairs}


def _gone(module: str, names: str, advice: str) -> dict[str, str]:
    return {f"{module}.{name}": advice for name in names.split()}


# TensorFlow 2.15 runs on NumPy 1.26, and later versions on NumPy 2.
NUMPY_1 = Changes(
    {
        **_moved("numpy", "builtins", "bool complex float int object str long:int unicode:str alen:len"),
        "numpy.typeDict": "numpy.sctypeDict",
        "numpy.loads": "pickle.loads",
        "numpy.sys": "sys",
        "numpy.warnings": "warnings",
    },
    {
        "numpy.asscalar": "call the array's item method",
        **_gone("numpy", "fv ipmt irr mirr nper npv pmt ppmt pv rate", "take it from the numpy-financial package"),
    },
)
_NUMPY_2_NAMES = """
    Inf:inf Infinity:inf infty:inf PINF:inf NaN:nan NAN:nan alltrue:all sometrue:any product:prod cumproduct:cumprod
    round_:round mat:asmatrix trapz:trapezoid float_:float64 complex_:complex128 cfloat:complex128
    singlecomplex:complex64 longfloat:longdouble bool8:bool_ int0:intp uint0:uintp string_:bytes_ unicode_:str_
"""
NUMPY_2 = Changes(
    {
        **NUMPY_1.moved,
        **_moved("numpy", "numpy", _NUMPY_2_NAMES),
        **_moved("numpy", "numpy.exceptions", "AxisError ComplexWarning RankWarning VisibleDeprecationWarning"),
        **_moved("numpy.lib", "numpy", "pad"),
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
_NUMPY_IN_SCIPY = """
    absolute all allclose amax amin angle any append arange arctan arctan2 argmax argmin argsort around array asarray
    ceil clip column_stack concatenate conj convolve copy corrcoef cos cosh cov cumsum delete diag diff dot dstack e
    empty exp expand_dims eye float32 float64 floor hamming hanning histogram hstack identity imag inf int16 int32
    int64 isfinite isinf isnan linspace load loadtxt log1p logical_and logical_not logical_or logspace matrix maximum
    mean median meshgrid mgrid minimum multiply nan ndarray newaxis nonzero ones ones_like outer percentile pi polyfit
    polyval prod random ravel real repeat reshape roll save savetxt shape sign sin sinh size sort square squeeze stack
    std subtract sum tan tanh tile trace transpose uint8 unique var vstack where zeros zeros_like
"""
_WINDOWS = """
    barthann bartlett blackman blackmanharris bohman boxcar chebwin cosine exponential flattop gaussian
    general_gaussian hamming hann hanning:hann kaiser nuttall parzen triang tukey
"""
SCIPY = Changes(
    {
        **_moved("scipy.misc", SCIPY_IMAGES, "bytescale fromimage imread imresize imrotate imsave toimage"),
        **_moved("scipy.ndimage", SCIPY_IMAGES, "imread"),
        **_moved("scipy.misc", "scipy.special", "comb factorial factorial2 factorialk logsumexp"),
        **_moved("scipy.misc", "scipy.interpolate", "pade"),
        **_moved("scipy", "numpy", _NUMPY_IN_SCIPY),
        # These gave complex results outside the real domain.
        **_moved("scipy", "numpy.emath", "arccos arcsin arctanh log log10 log2 power sqrt"),
        **_moved("scipy", "numpy.random", "rand randn"),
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
    {
        **_moved("collections", "collections.abc", _ABSTRACT_CLASSES),
        **_moved("base64", "base64", "decodestring:decodebytes encodestring:encodebytes"),
        **_moved("itertools", "builtins", "ifilter:filter imap:map izip:zip"),
        **_moved("itertools", "itertools", "izip_longest:zip_longest"),
        **_moved("urllib", "urllib.request", "urlopen urlretrieve"),
        "ConfigParser": "configparser",
        "Queue": "queue",
        "cPickle": "pickle",
        "fractions.gcd": "math.gcd",
        "sys.maxint": "sys.maxsize",
        "time.clock": "time.perf_counter",
    },
    {
        "inspect.getargspec": "use getfullargspec, whose result has seven fields and calls `keywords` `varkw`",
        "inspect.ArgSpec": "use FullArgSpec, which has seven fields",
        "inspect.formatargspec": "use str(inspect.signature(function))",
        **_gone("platform", "dist linux_distribution", "use platform.freedesktop_os_release"),
    },
)

NEIGHBOURS = Changes(
    {
        **_moved("PIL.Image", "PIL.Image", "ANTIALIAS:LANCZOS CUBIC:BICUBIC LINEAR:BILINEAR"),
        **_moved("sklearn.cross_validation", "sklearn.model_selection", "cross_val_score train_test_split"),
        **_moved("sklearn.grid_search", "sklearn.model_selection", "GridSearchCV RandomizedSearchCV"),
        "sklearn.datasets.samples_generator": "sklearn.datasets",
        "sklearn.externals.joblib": "joblib",
        "sklearn.externals.six": "six",
    },
    {
        **_gone(
            "sklearn.cross_validation",
            "KFold ShuffleSplit StratifiedKFold StratifiedShuffleSplit",
            "use the class in sklearn.model_selection, which takes the data in its split method",
        ),
        "sklearn.datasets.fetch_mldata": "use fetch_openml",
        "sklearn.datasets.load_boston": "scikit-learn no longer has this data; load it from a file of your own",
        "sklearn.preprocessing.Imputer": "use sklearn.impute.SimpleImputer",
        "sklearn.utils.linear_assignment_": "use scipy.optimize.linear_sum_assignment, which returns two arrays",
    },
)
