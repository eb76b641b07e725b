"""The SciPy interface, and the optimizers' steps and slot names on both kinds of variable."""

import numpy as np
from recording import describe_variables, digest, graph_mode, numbers, old, record, tf

graph_mode()
opt = old("tensorflow.contrib.opt", "opt")
PROBLEMS = {
    "free": lambda w: {"options": {"maxiter": 100, "ftol": np.finfo(float).eps}},
    "three steps": lambda w: {"options": {"maxiter": 3}},
    "bounded": lambda w: {"var_to_bounds": {w: ([[0.5], [-1]], np.inf)}},
    "half bounded": lambda w: {"var_to_bounds": {w: (None, 0.1)}},
    "one variable": lambda w: {"var_list": [w], "method": "BFGS"},
    "constrained": lambda w: {"equalities": [w[0, 0] - 1], "inequalities": [w[1, 0] - 2], "method": "SLSQP"},
}
for label, options in PROBLEMS.items():
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.float64, [None, 2])
        w, b, unused = (tf.Variable(np.float64(value)) for value in ([[3], [3]], 1, [2, 2]))
        loss = tf.reduce_mean(tf.square(tf.matmul(x, w) + b - tf.sin(x[:, :1])))
        optimizer = opt.ScipyOptimizerInterface(loss, **options(w))
        session.run(tf.global_variables_initializer())
        losses, points = [], []
        optimizer.minimize(session, {x: numbers(9, 2)}, [loss], points.append, losses.append)
        record(label, [session.run([w, b, unused]), losses[0], len(points[0])])

with tf.Graph().as_default(), tf.Session() as session:
    # A physics-informed network in float32: u' = u with u(0) = 1.
    t = tf.constant(np.linspace(0, 1, 8, dtype="float32")[:, None])
    u = tf.matmul(tf.tanh(t * tf.Variable(numbers(1, 4)) + tf.Variable(numbers(4, seed=1))), tf.Variable(numbers(4, 1)))
    loss = tf.reduce_mean(tf.square(tf.gradients(u, t)[0] - u)) + tf.square(u[0, 0] - 1)
    optimizer = opt.ScipyOptimizerInterface(loss, method="L-BFGS-B", options={"maxiter": 5, "maxcor": 50, "maxls": 50})
    session.run(tf.global_variables_initializer())
    losses = []
    optimizer.minimize(fetches=[loss], loss_callback=losses.append)
    record("physics", [losses, session.run(loss)])
    printed = []
    optimizer.minimize(fetches=[tf.ones([1])], loss_callback=lambda one: printed.append("%.1f" % np.exp(one)))
    record("one element in a callback", printed[0])

OPTIMIZERS = {
    "AdamW": lambda loss, w: opt.AdamWOptimizer(0.1, 0.05).minimize(loss),
    "AdamW on some": lambda loss, w: opt.AdamWOptimizer(0.1, 0.05).minimize(loss, decay_var_list=[w]),
    "AdamW applied to some": lambda loss, w: opt.AdamWOptimizer(0.1, 0.05).apply_gradients(
        tf.train.AdamOptimizer().compute_gradients(loss), decay_var_list=[w]
    ),
    "MomentumW": lambda loss, w: opt.MomentumWOptimizer(0.1, 0.05, 0.9).minimize(loss),
    "extended": lambda loss, w: opt.extend_with_decoupled_weight_decay(tf.train.AdagradOptimizer)(
        0.1, learning_rate=0.05
    ).minimize(loss),
    "LazyAdam": lambda loss, w: opt.LazyAdamOptimizer(0.05).minimize(loss),
    "Nadam": lambda loss, w: opt.NadamOptimizer(0.05).minimize(loss),
}
for label, make_step in OPTIMIZERS.items():
    for resource in (False, True):
        with tf.Graph().as_default(), tf.Session() as session:
            table = tf.Variable(numbers(4, 2), name="table", use_resource=resource)
            w = tf.Variable(numbers(2, seed=1), name="w", use_resource=resource)
            rows = tf.placeholder(tf.int32, [None])
            # On TF 1.15 the decay races with the gradients, so here they depend only on the input.
            slope = tf.cast(rows, tf.float32)[:, None] - 0.7
            step = make_step(tf.reduce_sum(tf.gather(table, rows) * slope) + tf.reduce_sum(w * slope), w)
            session.run(tf.global_variables_initializer())
            for chosen in ([0, 1, 1], [2], [0, 2]):
                session.run(step, {rows: chosen})
            record(f"{label}, resource={resource}", [describe_variables(), *map(digest, session.run([table, w]))])
