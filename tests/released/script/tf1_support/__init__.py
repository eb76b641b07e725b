# Written by tf2migrate (checksum cd868132a9c1). Yours to edit: it never overwrites an edited copy.
"""Stand-ins for the parts of TensorFlow 1 that TensorFlow 2 lacks."""

import pkgutil

# Each folder of scripts has a copy with only the modules it needs; let the copies on sys.path add up.
__path__ = pkgutil.extend_path(__path__, __name__)
