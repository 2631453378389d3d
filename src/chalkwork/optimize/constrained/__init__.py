"""Least and greatest values under constraints, by Lagrange multipliers and the KKT conditions."""

from chalkwork.optimize.constrained.extrema import lagrange

__all__ = ["lagrange"]
