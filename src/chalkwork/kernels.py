"""Kernels for the SVM and the Gaussian process: how alike two rows are."""

from chalkwork.models.similarity.algebra import Kernel
from chalkwork.models.similarity.basic import Gaussian, Linear, Matern, Periodic, Polynomial
from chalkwork.models.similarity.typed import parse

__all__ = ["Gaussian", "Kernel", "Linear", "Matern", "Periodic", "Polynomial", "parse"]
