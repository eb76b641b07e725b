"""Fits one weight with Adam; the graph and its optimizer are built in another module."""

from fitting import fit

print(" ".join("%.4f" % loss for loss in fit(3)))
