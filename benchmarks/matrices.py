"""Large matrices, beside the SciPy call that does the same job."""

from collections.abc import Iterator

import numpy as np
from harness import Row, timed
from scipy import linalg

import chalkwork as cw

N = 1000


def rows() -> Iterator[Row]:
    rng, ours = np.random.default_rng(0), cw.linalg
    A, b = (
        rng.normal(size=(N, N)) / np.sqrt(N / np.e),
        rng.normal(size=N),
    )  # A determinant that a double holds.
    S, low = A + A.T, A[:, : N // 2] @ A[: N // 2]
    jobs = {
        "solve": (lambda: ours.solve(A, b).solution, lambda: linalg.solve(A, b)),
        "inv": (lambda: ours.inverse(A).matrix, lambda: linalg.inv(A)),
        "det": (lambda: ours.determinant(A).value, lambda: linalg.det(A)),
        "qr": (lambda: ours.qr(A).r.diagonal(), lambda: abs(linalg.qr(A)[1].diagonal())),
        "lstsq": (lambda: ours.least_squares(A, b).solution, lambda: linalg.lstsq(A, b)[0]),
        "svd": (lambda: ours.svd(A).singular_values, lambda: linalg.svd(A)[1]),
        "eigh": (lambda: ours.eig(S).values, lambda: linalg.eigh(S)[0][::-1]),
        "eig": (lambda: ours.eig(A).values, lambda: np.sort(linalg.eig(A)[0])[::-1]),
        "pinv, half rank": (lambda: ours.pseudo_inverse(low).matrix, lambda: linalg.pinv(low)),
        "svdvals, half rank": (lambda: ours.rank(low).value, lambda: (linalg.svdvals(low) > 1e-10).sum()),
    }
    wide, tall = rng.normal(size=(50, 20 * N)), rng.normal(size=(20 * N, 50))
    jobs |= {
        "lstsq, shortest": (
            lambda: ours.least_norm(wide, b[:50]).solution,
            lambda: linalg.lstsq(wide, b[:50])[0],
        ),
        "pinv": (lambda: ours.pseudo_inverse(tall).matrix, lambda: linalg.pinv(tall)),
    }
    shapes = {"lstsq, shortest": "50 × 20,000", "pinv": "20,000 × 50"}
    for name, (job, peer) in jobs.items():
        (time, found), (theirs, expected) = timed(job), timed(peer)
        error = np.abs(found - expected).max() / np.abs(expected).max()
        answer = f"within {error:.0e}"
        yield Row(
            f"Matrix: {shapes.get(name, f'{N} × {N}')}",
            f"SciPy {name}",
            theirs,
            time,
            0.91,
            answer,
            error < 1e-8,
        )
