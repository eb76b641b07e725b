"""The code that runs inside the user's program. It needs only NumPy and TensorFlow, never tf2migrate.

It also runs on Python 2.7, through `python2_probe`: so no f-strings, no `[*items]` and no bare `super()`.
"""
