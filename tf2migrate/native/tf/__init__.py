"""What each TensorFlow 1 function does to the graph, and how it is written in TF2."""
