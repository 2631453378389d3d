"""Kernels: how alike two rows are, for the SVM and the Gaussian process."""
