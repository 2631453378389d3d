"""Kernels: how alike two rows are, for the SVM and the Gaussian process."""

from chalkwork.models.similarity import kernels

__all__ = ["kernels"]
