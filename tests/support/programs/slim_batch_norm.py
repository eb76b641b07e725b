"""batch_norm in each of its code paths, and inside a network whose checkpoint TF 1.15 wrote."""

from recording import (
    ON_TF1,
    describe_variables,
    digest,
    fill_variables,
    graph_mode,
    numbers,
    old,
    record,
    saved_files,
    tf,
)

graph_mode()
slim = old("tensorflow.contrib.slim", "slim")
resnet_v1 = old("tensorflow.contrib.slim.python.slim.nets.resnet_v1", "slim_nets.resnet_v1")
ROWS, SEQUENCES, IMAGES = (5, 3), (4, 2, 3), (2, 3, 3, 3)
CASES = {
    "images": (IMAGES, {}),
    "rows": (ROWS, {}),
    "sequences": (SEQUENCES, {"scale": True, "activation_fn": tf.nn.relu}),
    "unfused": (IMAGES, {"fused": False, "center": False}),
    "updated in place": (IMAGES, {"updates_collections": None, "scale": True}),
    "unfused, updated in place": (SEQUENCES, {"updates_collections": None}),
    "zero debias": (IMAGES, {"zero_debias_moving_mean": True}),
    "weighted": (ROWS, {"batch_weights": [1.0, 2.0, 0.0, 1.0, 3.0]}),
    "frozen": (IMAGES, {"trainable": False}),
    "renorm": (IMAGES, {"renorm": True, "renorm_decay": 0.5, "renorm_clipping": {"rmax": 2.0, "dmax": 1.0}}),
    "regularized": (IMAGES, {"scale": True, "param_regularizers": {"gamma": slim.l2_regularizer(0.1)}}),
    "statistics kept as trainable": (IMAGES, {"variables_collections": [tf.GraphKeys.TRAINABLE_VARIABLES]}),
}

for label, (shape, options) in CASES.items():
    for switch in ("constant", "placeholder"):
        with tf.Graph().as_default(), tf.Session() as session:
            x = tf.placeholder(tf.float32, (None, *shape[1:]))
            training = tf.placeholder_with_default(True, [])
            modes = (True, False) if switch == "constant" else (training, training)
            trained = slim.batch_norm(x, 0.6, is_training=modes[0], scope="norm", **options)
            updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS)
            inferred = slim.batch_norm(x, 0.6, is_training=modes[1], scope="norm", reuse=True, **options)
            gradient = tf.gradients(tf.sin(trained), x)[0]
            fill_variables(session)
            results = []
            for step in range(2):
                results += session.run([trained, gradient], {x: 1 + numbers(*shape, seed=step)})
                session.run(updates, {x: 1 + numbers(*shape, seed=step)})
            results += session.run(
                [inferred, tf.losses.get_regularization_loss()], {x: numbers(*shape), training: False}
            )
            record(f"{label}, {switch}", [len(updates), describe_variables(), *map(digest, results)])


def norm(x):
    return slim.batch_norm(x, 0.6, scale=True)


def in_scope(x, **options):
    with tf.variable_scope("tower", **options):
        return norm(x)


PLACES = {
    "template": lambda x: sum(map(tf.make_template("tower", norm), [x, x * x])),
    "auto reuse": lambda x: in_scope(x, reuse=tf.AUTO_REUSE) + in_scope(x * x, reuse=tf.AUTO_REUSE),
    "resource variables": lambda x: in_scope(x, use_resource=True),
    "scope's regularizer": lambda x: in_scope(x, regularizer=slim.l2_regularizer(0.1)),
    "custom getter": lambda x: in_scope(x, custom_getter=lambda get, name, **options: get(name + "_own", **options)),
    "half precision": lambda x: tf.round(tf.cast(norm(tf.cast(x, tf.float16)), tf.float32)),
    "one after another": lambda x: norm(norm(x)),
}
for label, build in PLACES.items():
    with tf.Graph().as_default(), tf.Session() as session:
        y, updates = build(tf.constant(numbers(*IMAGES))), tf.get_collection(tf.GraphKeys.UPDATE_OPS)
        fill_variables(session)
        for update in updates:
            session.run(update)
        values = session.run([y, tf.losses.get_regularization_loss(), *tf.global_variables()])
        record(label, [y.name, len(updates), describe_variables(), *map(digest, values)])

with tf.Graph().as_default(), tf.Session() as session:
    images, training = tf.placeholder(tf.float32, [None, 8, 8, 2]), tf.placeholder(tf.bool, [])
    blocks = [resnet_v1.resnet_v1_block("block1", 2, 2, 2), resnet_v1.resnet_v1_block("block2", 2, 1, 1)]
    with slim.arg_scope(resnet_v1.resnet_arg_scope(batch_norm_decay=0.5)):
        logits, ends = resnet_v1.resnet_v1(images, blocks, 3, training, include_root_block=False, scope="net")
    slim.losses.sparse_softmax_cross_entropy(tf.squeeze(logits, [1, 2]), tf.constant([0, 2, 1, 1]))
    train = slim.learning.create_train_op(slim.losses.get_total_loss(), tf.train.MomentumOptimizer(0.01, 0.9))
    batch = {images: numbers(4, 8, 8, 2), training: True}
    checkpoint = str(saved_files("slim_batch_norm") / "resnet")
    if ON_TF1:
        fill_variables(session, scale=1)
        for _ in range(5):
            session.run(train, batch)
        tf.train.Saver().save(session, checkpoint, write_meta_graph=False, write_state=False)
    tf.train.Saver().restore(session, checkpoint)
    unseen = {images: numbers(2, 8, 8, 2, seed=5), training: False}
    record("restored outputs", session.run(logits, unseen))
    record("resumed losses", [session.run(train, batch) for _ in range(3)])
    record("outputs after resuming", session.run(logits, unseen))
    record("end points", list(ends))
    record(
        "checkpoint keys", [name for name, _ in tf.train.list_variables(tf.train.Saver().save(session, "./resumed"))]
    )
