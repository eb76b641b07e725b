"""Calls that the libraries around TensorFlow now refuse. Each output is what TensorFlow 1.15's environment prints."""

import pytest

from tests.projects import assert_same_output

HEAD = "import math, random\nimport numpy as np\nimport tensorflow as tf\nsess = tf.Session()\n"
PROGRAMS = {
    "fetched arrays as numbers": (
        """
w = tf.Variable([2.0])
y = tf.nn.relu(tf.matmul(tf.ones([1, 2]), tf.ones([2, 1])) + w)
sess.run(w.initializer)
weight, out = sess.run([w, y])
history = np.zeros(2)
for step in range(2):
    history[step] = out[0] * step
print('%d%% %s %.1f' % (weight, weight, -out), float(w.eval(sess) + 1), math.sqrt(out), history)
print(int(sess.run(tf.argmax(y, 1))), int(np.argmax(out, axis=-1)))
""",
        "2% [2.] -4.0 3.0 2.0 [0. 4.]\n0 0",
    ),
    "a model's parameters, in a method and from outside": (
        """
class Model:
    def __init__(self):
        self.rate = tf.Variable([0.0])
        self.loss = tf.reduce_sum((self.rate - 1) ** 2)

    def report(self, loss, rate):
        self.line = 'loss %.2f rate %.2f' % (loss, np.exp(rate))

model = Model()
optimizer = tf.contrib.opt.ScipyOptimizerInterface(model.loss)
sess.run(model.rate.initializer)
optimizer.minimize(sess)
model.report(*sess.run([model.loss, model.rate]))
rate = sess.run(model.rate)
rate = np.exp(rate)
print(model.line, 'error %.0f%%' % (np.abs(rate - 2) * 100))
""",
        "loss 0.00 rate 2.72 error 72%",
    ),
    "rows of a column as numbers": (
        """
import scipy.io
scipy.io.savemat('t.mat', {'t': [0.5, 1.5]})
data = scipy.io.loadmat('t.mat')
times = data['t'].flatten()[:, None]
print('%.1f %.1f %.1f %.1f' % (times[1], data['t'][:, 0], times.reshape(-1, 1)[0], times[1, 0]))
""",
        "1.5 0.5 0.5 1.5",
    ),
    "random draws as numbers": (
        "print(int(np.searchsorted([2, 3], np.random.rand(1) * 2)), int(np.random.choice(1, 1)))",
        "0 0",
    ),
    "arguments": (
        """
import pandas as pd
frame = pd.DataFrame({'a': [1], 'b': [2]})
print(pd.concat([frame, frame], 1).shape, frame.drop('a', 1).shape)
print(random.sample({1, 2} - {1}, 1), np.sum(n for n in range(4)))
""",
        "(1, 4) (1, 1)\n[2] 6",
    ),
    "tables": (
        """
import io
import pandas as pd
table = pd.read_csv(io.StringIO('1  2\\n3 4'), delim_whitespace=True, header=None)
longer = table.append({0: 5, 1: 6}, ignore_index=True)
column = table[0].values
column[0] = 7
rows = pd.DataFrame(np.ones([1, 2])).values[:, :1]
rows /= 2
print(longer.values.tolist(), column, rows)
""",
        "[[1, 2], [3, 4], [5, 6]] [7 3] [[0.5]]",
    ),
    "plots": (
        """
import matplotlib.pyplot as plt
from matplotlib import cm
from mpl_toolkits.mplot3d import Axes3D
plt.style.use('seaborn-white')
first, second = plt.figure(), plt.figure()
first.canvas.set_window_title('loss')
print(first.gca(projection='3d').name, Axes3D(second) in second.axes, cm.get_cmap('jet', 3).N, plt.cm.get_cmap().N)
plt.figure()
plt.subplot(4 / 2, 1, 1)
plt.grid(b=True)
plt.yscale('log', basey=2, nonposy='clip')
print(plt.gca().get_subplotspec().get_geometry()[0], plt.gca().yaxis.get_transform().base)
""",
        "3d True 3 256\n2 2",
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_fixed_program_gives_the_old_output(project, name):
    text, output = PROGRAMS[name]
    program = project(f"{HEAD}{text}\n")
    program.fix()
    assert_same_output(program.run(), output)
    assert program.check() == []


@pytest.mark.tf1
@pytest.mark.parametrize("name", PROGRAMS)
def test_those_are_the_old_outputs(project, name):
    text, output = PROGRAMS[name]
    assert_same_output(project(f"{HEAD}{text}\n").run(tf1=True), output)


def test_scikit_learns_keywords_are_renamed(project):
    program = project(f"{HEAD}from sklearn.manifold import TSNE\ntsne = TSNE(2, n_iter=500)\n")
    program.fix()
    assert "TSNE(2, max_iter=500)" in program.read()


@pytest.mark.parametrize(
    "text",
    [
        "print(float(sess.run(tf.reduce_mean(tf.ones([2])))))",
        "print(float(sess.run(tf.ones([2, 1]))[0, 0]), int(np.argmax(np.ones(3), axis=0)))",
        "print(int(np.random.choice(3)), float(np.random.rand()), '%s' % np.ones(2))",
        "a = np.zeros((2, 2))\na[0] = np.ones(2)",
        "a = np.zeros(2)\nrows = [0, 1]\na[rows] = np.ones(2)",
        "a = [0]\na[0] = np.ones(2)",
        "a = np.ones(2)\na = a.sum()\nprint(float(a))",
        "a = np.ones(2)\na[0] = 1\nprint('%d %d' % tuple(a), '%(a)s' % {'a': a})",
    ],
)
def test_a_real_number_or_a_real_array_is_left_alone(project, text):
    assert "TFM309" not in [found.code for found in project(f"{HEAD}{text}\n").check()]


def test_a_project_for_keras_2_gets_the_fixes_for_its_other_libraries(project):
    model = "import keras\nkeras.optimizers.SGD(lr=0.1)\n"
    program = project({"model.py": model, "main.py": "import numpy as np\nprint(np.int(2.5))\n"})
    program.fix("model.py")
    program.fix()
    assert program.run() == "2\n"


def test_one_drawn_element_is_stored_as_a_number(project):
    program = project("""
        import numpy as np
        import tensorflow.compat.v1 as tf
        last, rows = np.mod(np.arange(4), 3)[-2:], [0, 0]
        for i, old in enumerate(last):
            last[i] = np.random.choice([7], 1)
            rows[i] = np.random.choice([7], 1)
        print(last, rows[0].shape)
    """)
    program.fix()
    assert program.run() == "[7 7] (1,)\n"


PLAIN = "import io\nimport numpy as np\nimport pandas as pd\nimport tensorflow as tf\ntf.logging\n"
AROUND_THE_MODEL = {
    "plots": (
        """
import matplotlib
matplotlib.use("Agg")
import matplotlib.pyplot as plt
figure, count = plt.figure(figsize=(1, 1), dpi=10), 4
plt.subplot("211").imshow(np.eye(2), origin="low")
figure.add_subplot(count / 4 + 1, 1, 2)
figure.canvas.draw()
print(np.fromstring(figure.canvas.tostring_rgb(), dtype=np.uint8, sep="").shape)
plt.savefig("a.png", papertype=None, frameon=None)
plt.savefig("a.jpg", quality=90)
""",
        "(300,)",
    ),
    "frames": (
        """
frame = pd.read_csv(io.StringIO("a,b\\n1,x y z\\n,y\\n3,x")).drop_duplicates()
print(frame.fillna(method="ffill").a.tolist(), frame["b"].str.split(" ", 1)[0], frame["a"][:, None].shape)
for row in range(2):
    frame["a"][row] = row
print(frame.a.tolist(), len(pd.date_range("2019-01-01", "2019-01-02", freq="6H")))
""",
        "[1.0, 1.0, 3.0] ['x', 'y z'] (3, 1)\n[0.0, 1.0, 3.0] 5",
    ),
    "arrays": (
        """
from scipy import stats
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.class_weight import compute_class_weight
places = np.array([])
places = np.append(places, 1)
print(np.delete(np.arange(3), places), stats.mode([1, 1, 2])[0][0])
memory, reward = [], 0.5
memory.append((np.zeros(2), 1, reward, np.zeros(2)))
print(np.array(memory)[:, 2], np.array([line.split() for line in ["a b", "c"]]).shape)
print(compute_class_weight("balanced", [0, 1], [0, 1]), MinMaxScaler([0, 2]).fit_transform([[1], [3]]).ravel())
print(StandardScaler().fit([[1], [3]]).inverse_transform(np.ones((1, 2))[:, 0]))
""",
        "[0 2] 1\n[0.5] (2,)\n[1. 1.] [0. 2.]\n[3.]",
    ),
}


@pytest.mark.parametrize("name", AROUND_THE_MODEL)
@pytest.mark.parametrize("tf1", [False, pytest.param(True, marks=pytest.mark.tf1)], ids=["fixed", "original"])
def test_code_around_the_model_prints_what_it_did(project, name, tf1):
    code, printed = AROUND_THE_MODEL[name]
    program = project(PLAIN + code)
    if not tf1:
        assert program.fix().remaining == []
    assert_same_output(program.run(tf1=tf1), printed)


OLD_FLAGS = "import tensorflow as tf\ntf.app.flags.DEFINE_integer('size', 2, '')\nFLAGS = tf.app.flags.FLAGS\n"
KEPT_FLAGS = OLD_FLAGS + "FLAGS(['main'])\nkept = {}\nfor name, each in FLAGS.__flags.items():\n    kept[name] = each\n"


def test_a_flag_that_another_module_sets_is_declared(project):
    model = "class Model:\n    def train(self, options):\n        options.twice = options.size * 2\n"
    main = OLD_FLAGS + "from model import Model\nFLAGS(['main'])\nModel().train(FLAGS)\nprint(FLAGS.twice)\n"
    program = project({"main.py": main, "model.py": model})
    program.fix()
    assert program.run() == "4\n"


@pytest.mark.parametrize(
    "use",
    [
        "kept['size']",
        "kept['size'].value",
        "SimpleNamespace(**kept).size.value",
        "getattr(SimpleNamespace(**kept), 'size').value",
    ],
)
def test_stored_flags_are_what_the_program_takes_them_for(project, use):
    program = project(f"from types import SimpleNamespace\n{KEPT_FLAGS}print({use} * 2)\n")
    program.fix()
    assert program.run() == "4\n"


def test_a_python_2_logger_in_place_of_stdout_can_be_flushed(project):
    logger = "import sys\nclass Tee(object):\n  def write(self, text):\n    sys.__stdout__.write(text)\n"
    program = project({"logs.py": logger, "main.py": "import sys, logs\nsys.stdout = logs.Tee()\nprint 'a'\n"})
    program.fix()
    assert (program.run(), program.read("logs.py")) == ("a\n", logger + "\n  def flush(self):\n    pass\n")


def test_a_statement_of_several_lines_ends_its_generator(project):
    code = 'def pairs(items):\n\titems = iter(items)\n\twhile 1:\n\t\tyield (next(items),\n\t\t\t"""a\nb""")\n'
    program = project(f"import tensorflow.compat.v1 as tf\n{code}print(list(pairs([1])))\n")
    program.fix()
    assert program.run() == "[(1, 'a\\nb')]\n"


def test_a_python_2_feature_that_is_split_is_decoded(project):
    program = project(
        """
        import tensorflow as tf
        def texts(feature):
            yield feature.bytes_list.value[0], feature.bytes_list.value[1]
        text, pixels = texts(tf.train.Feature(bytes_list=tf.train.BytesList(value=[b"a b", b"\\xff"]))).next()
        print text.split(" "), len(pixels)
        """
    )
    program.fix()
    assert program.run() == "['a', 'b'] 1\n"


def test_a_models_weights_are_saved_and_averaged(project):
    program = project(
        """
        import numpy as np
        import tensorflow as tf
        model = tf.keras.Sequential([tf.keras.layers.Dense(2, input_shape=(3,))])
        tf.log(1.0)
        weights = model.get_weights()
        np.save("weights.npy", model.get_weights())
        print(np.load("weights.npy", allow_pickle=True).shape, (np.asarray(weights) / 2)[1])
        """
    )
    program.fix()
    assert program.run() == "(2,) [0. 0.]\n"


def test_ix_and_as_matrix_give_what_pandas_0_25_gave(project):
    program = project(
        """
        import pandas as pd
        import tensorflow.compat.v1 as tf
        frame = pd.DataFrame([[1, 2], [3, 4], [5, 6]], index=[2, 1, 0], columns=["a", "b"])
        frame.ix[0, 1] += 10
        frame.ix[[0], range(1)] = 7
        print(frame.ix[:1, 1:].values.tolist(), frame.T.ix[1, 0], frame.ix[0, "a"], frame.ix[frame.a > 1, -1].sum())
        print(frame.as_matrix(["b"]).tolist(), frame.as_matrix(columns=["b", "a"])[0].tolist())
        """
    )
    program.fix()
    assert program.run() == "[[2], [4]] 16 7 20\n[[2], [4], [16]] [2, 1]\n"


def test_the_values_of_a_dictionary_are_listed_and_an_operations_are_not(project):
    code = "import tensorflow as tf\nlosses = {'a': tf.log(tf.placeholder('float'))}\nfetches = [] + losses.values()\n"
    program = project(code + "print(len(fetches), fetches[0].op.values()[0].name)\n")
    program.fix()
    assert program.run() == "1 Log:0\n"
    assert "op.values()[0]" in program.read()
