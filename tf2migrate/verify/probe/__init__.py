"""The code that runs inside the user's program. It needs only Python 3.6, NumPy and TensorFlow, never tf2migrate."""
