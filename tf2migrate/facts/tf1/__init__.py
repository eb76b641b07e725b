"""What TF1 code needs from compat.v1, and in place of the names that are gone."""
