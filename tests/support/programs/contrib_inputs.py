"""contrib.data, lookup, image, summary and predictor in a graph."""

import glob
from pathlib import Path

import numpy as np
from recording import digest, graph_mode, numbers, old, record, record_outcome, tf

graph_mode()
data, lookup = old("tensorflow.contrib.data", "data"), old("tensorflow.contrib.lookup", "lookup")
image, summary = old("tensorflow.contrib.image", "image"), old("tensorflow.contrib.summary", "summary")
Dataset = tf.data.Dataset
Path("words.txt").write_text("a\nb\nc\n")
Path("table.csv").write_text("x,y\n1,2.5\n3,4.5\n")


def ragged():
    return Dataset.range(1, 6).map(tf.range)


DATASETS = {
    "map_and_batch": lambda: Dataset.range(5).apply(data.map_and_batch(tf.square, 2, drop_remainder=True)),
    "batch_and_drop_remainder": lambda: Dataset.range(5).apply(data.batch_and_drop_remainder(2)),
    "padded_batch_and_drop_remainder": lambda: ragged().apply(data.padded_batch_and_drop_remainder(2, [None])),
    "parallel_interleave": lambda: Dataset.range(4).apply(data.parallel_interleave(Dataset.range, 2)),
    "sloppy_interleave": lambda: Dataset.range(4).apply(data.sloppy_interleave(Dataset.range, 1)),
    "group_by_window": lambda: Dataset.range(6).apply(
        data.group_by_window(lambda x: x % 2, lambda _, rows: rows.batch(2), 2)
    ),
    "bucket_by_sequence_length": lambda: ragged().apply(data.bucket_by_sequence_length(tf.size, [3], [2, 2])),
    "shuffle_and_repeat": lambda: Dataset.range(4).apply(data.shuffle_and_repeat(4, 2, seed=1)).batch(4).map(tf.sort),
    "unbatch, unique, enumerate": lambda: (
        ragged().apply(data.unbatch()).apply(data.unique()).apply(data.enumerate_dataset(1))
    ),
    "scan": lambda: data.Counter(1, 2).take(3).apply(data.scan(np.int64(0), lambda total, x: (total + x, total))),
    "ignore_errors": lambda: Dataset.range(3).map(lambda x: 4 // x).apply(data.ignore_errors()),
    "choose_from_datasets": lambda: data.choose_from_datasets(
        [Dataset.range(2), Dataset.range(5, 7)], Dataset.range(2).repeat(2)
    ),
    "CsvDataset": lambda: data.CsvDataset("table.csv", [tf.int32, tf.float32], header=True),
    "make_csv_dataset": lambda: data.make_csv_dataset("table.csv", 2, num_epochs=1, shuffle=False),
}
for label, make in DATASETS.items():
    with tf.Graph().as_default(), tf.Session() as session:
        element, elements = make().make_one_shot_iterator().get_next(), []
        try:
            while True:
                elements.append(session.run(element))
        except tf.errors.OutOfRangeError:
            record(label, elements)

with tf.Graph().as_default(), tf.Session() as session:
    words, ids = tf.constant(["b", "z"]), tf.constant([2, 7], tf.int64)
    fixed = lookup.HashTable(lookup.KeyValueTensorInitializer(["a", "b"], np.int64([0, 1])), -1)
    mutable = lookup.MutableHashTable(tf.string, tf.int64, -1)
    dense = lookup.MutableDenseHashTable(tf.string, tf.int64, -1, "", "$")
    tables = [
        fixed,
        mutable,
        dense,
        lookup.IdTableWithHashBuckets(fixed, 5, lookup.StrongHashSpec([1, 2])),
        lookup.HashTable(lookup.TextFileIdTableInitializer("words.txt"), -1),
        lookup.index_table_from_file("words.txt", num_oov_buckets=3),
        lookup.index_table_from_tensor(mapping=["a", "b"], default_value=9),
        lookup.string_to_index_table_from_file("words.txt"),
        lookup.string_to_index_table_from_tensor(["a", "b"], 2),
    ]
    reverse = [
        lookup.index_to_string_table_from_file("words.txt"),
        lookup.index_to_string_table_from_tensor(mapping=list("xyz")),
    ]
    found = [table.lookup(words) for table in tables] + [table.lookup(ids) for table in reverse]
    found += [lookup.string_to_index(words, ["z"]), lookup.index_to_string(ids, list("xyz"), "?")]
    session.run([tf.tables_initializer(), mutable.insert(words, ids), dense.insert(words, ids)])
    record("tables", session.run(found))
    record("saved tables", [name for name, _ in tf.train.list_variables(tf.train.Saver().save(session, "./tables"))])

with tf.Graph().as_default(), tf.Session() as session:
    batch = tf.constant(numbers(2, 5, 7, 3))
    both = image.compose_transforms(
        image.angles_to_projective_transforms(0.3, 5.0, 7.0), image.translations_to_projective_transforms([1, 2])
    )
    pictures = [
        image.rotate(batch, [0.4, -1.0]),
        image.rotate(batch[0], 0.4, "BILINEAR"),
        image.translate(batch[0, :, :, 0], [1.5, -1], "BILINEAR"),
        image.transform(batch, both, "BILINEAR", output_shape=[3, 4]),
        tf.gradients(tf.sin(image.rotate(batch, 0.4, "BILINEAR")), batch)[0],
    ]
    record("images", [digest(picture) for picture in session.run(pictures)])

with tf.Graph().as_default(), tf.Session() as session:
    advance = tf.train.get_or_create_global_step().assign_add(1)
    with summary.create_file_writer("logs").as_default(), summary.record_summaries_every_n_global_steps(2):
        summary.scalar("loss", 0.5)
        session.run(tf.global_variables_initializer())
        summary.initialize(tf.get_default_graph())
        for _ in range(3):
            session.run(summary.all_summary_ops())
            session.run(advance)
        session.run(summary.flush())
events = [event for path in glob.glob("logs/*") for event in tf.train.summary_iterator(path)]
record("events", [[event.step, event.WhichOneof("what")] for event in events])

predictor = old("tensorflow.contrib.predictor", "predictor")
with tf.Graph().as_default(), tf.Session() as session:
    x, shift = tf.placeholder(tf.float32, [None]), tf.placeholder_with_default(1.0, [])
    y = x * tf.Variable(3.0) + shift
    session.run(tf.global_variables_initializer())
    tf.saved_model.simple_save(session, "exported", {"x": x, "shift": shift}, {"y": y})
predict = predictor.from_saved_model("exported")
record("predictions", [predict({"x": [1, 2]}), predict({"x": [1], "shift": 5}), sorted(predict.feed_tensors)])
record_outcome("unknown input", predict, {"z": 1})
