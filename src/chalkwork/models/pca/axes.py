"""The principal axes of a spread, by eigenvectors or by the singular value decomposition."""

from contextlib import suppress
from functools import partial

import numpy as np
from scipy import linalg
from scipy.linalg import blas

from chalkwork.models.pca.spread import LARGE, Spread, inner

# An eigenvalue under this share of the largest has kept fewer than ten digits.
_FAINT = 1e-6


def principal_axes(spread: Spread, k: int, method: str) -> tuple[np.ndarray, np.ndarray]:
    """The scatter's k largest eigenvalues, and unit vectors as rows, whose largest entries are > 0."""
    if method == "svd":
        found = None
    else:
        found = _through_rows(spread, k) if spread.is_root else _through_columns(spread, k)
    if found is None:
        _u, singular, vectors = linalg.svd(_root(spread), full_matrices=False, check_finite=False)
        found = singular[:k] ** 2, vectors[:k]
    values, vectors = found
    sizes = np.abs(vectors)
    # The first of any ties, or else rounding would choose the sign.
    leading = (sizes > sizes.max(axis=1, keepdims=True) * (1 - 1e-6)).argmax(axis=1)
    return np.maximum(values, 0), np.ascontiguousarray(
        vectors * np.sign(vectors[np.arange(k), leading])[:, None] + 0.0
    )


def _through_columns(spread: Spread, k: int) -> tuple[np.ndarray, np.ndarray] | None:
    """None if small columns are drowned by large ones, which a root's SVD would hear."""
    values, vectors = _leading(spread.matrix, k)
    squares = spread.squares
    is_graded = ((squares > 0) & (squares < 1e-4 * squares.max())).any()
    return None if is_graded and values[-1] < _FAINT * values[0] else (values, vectors)


def _through_rows(spread: Spread, k: int) -> tuple[np.ndarray, np.ndarray] | None:
    """RRᵀ has the eigenvalues of RᵀR, and Rᵀ takes its eigenvectors to theirs, unless they are faint."""
    root, solid = spread.matrix, min(k, spread.count - 1)
    values, mixes = _leading(inner(root), solid)
    if values[-1] <= _FAINT * values[0]:
        return None
    vectors = (mixes / np.sqrt(values)[:, None]) @ root
    if solid == k:
        return values, vectors
    # n centred rows span only n − 1 directions. The last axis is any at right angles to them.
    spare = np.einsum("ij,ij->j", vectors, vectors).argmin()
    last = np.eye(1, root.shape[1], spare)[0] - vectors[:, spare] @ vectors
    return np.append(values, 0), np.vstack([vectors, last / np.linalg.norm(last)])


def _leading(square: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    size = len(square)
    if size >= LARGE and 40 * k <= size:
        from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

        with suppress(ArpackError, linalg.LinAlgError):
            unit = square / square.trace().clip(1e-300)
            product = LinearOperator(unit.shape, partial(blas.dsymv, 1.0, unit.T), dtype=float)
            values, vectors = eigsh(product, k, which="LA", v0=np.random.default_rng(0).normal(size=size))
            # Lanczos can miss a repeated eigenvalue. This fails unless all that is left is smaller.
            rest = blas.dgemm(1.0, vectors * values, vectors.T, -1.0, unit.T, overwrite_c=True)
            rest[np.diag_indices(size)] += values[0] * (1 + 1e-9)
            linalg.cholesky(rest, overwrite_a=True, check_finite=False)
            return values[::-1] * square.trace(), vectors.T[::-1]
    values, vectors = np.linalg.eigh(square)
    return values[::-1][:k], vectors.T[::-1][:k]


def _root(spread: Spread) -> np.ndarray:
    """From the correlations, so that each column is as exact as its own size allows."""
    if spread.is_root:
        return spread.matrix
    sizes = np.sqrt(spread.squares)
    values, vectors = np.linalg.eigh(spread.in_units(np.where(sizes > 0, sizes, 1)).matrix)
    return np.sqrt(np.maximum(values, 0))[:, None] * vectors.T * sizes
