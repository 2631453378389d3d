"""Correlation: of two columns, of every pair, and of sets of columns."""
