"""`tf.contrib.summary`: summaries that go to the default writer, at the global step, while recording is on."""

import tensorflow.compat.v2 as tf
from tensorflow.python.ops.summary_ops_v2 import _legacy_contrib_should_record_summaries as should_record_summaries
from tensorflow.python.ops.summary_ops_v2 import all_v2_summary_ops as all_summary_ops
from tensorflow.python.ops.summary_ops_v2 import (
    always_record_summaries,
    audio,
    create_file_writer,
    generic,
    histogram,
    image,
    initialize,
    never_record_summaries,
    record_summaries_every_n_global_steps,
    scalar,
)
from tensorflow.python.ops.summary_ops_v2 import graph_v1 as graph
from tensorflow.python.ops.summary_ops_v2 import legacy_raw_flush as flush

# fmt: off
__all__ = [
    "SummaryWriter", "all_summary_ops", "always_record_summaries", "audio", "create_file_writer",
    "create_summary_file_writer", "flush", "generic", "graph", "histogram", "image", "initialize",
    "never_record_summaries", "record_summaries_every_n_global_steps", "scalar", "should_record_summaries",
]
# fmt: on

SummaryWriter = tf.summary.SummaryWriter
create_summary_file_writer = create_file_writer
