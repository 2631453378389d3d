"""Limits, derivatives, series and integrals."""
