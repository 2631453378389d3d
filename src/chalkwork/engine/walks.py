"""Drawing a path from a Markov chain."""

import numpy as np

from chalkwork.engine.kernel import kernel


def walk(start: np.ndarray, transition: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    cumulative = np.cumsum(np.vstack([transition, start]), axis=1)
    path = np.empty(n, dtype=np.intp)
    follow(cumulative / cumulative[:, -1:], rng.random(n), path)
    return path


@kernel
def follow(cumulative: np.ndarray, uniforms: np.ndarray, path: np.ndarray) -> None:
    """Each next state is the first whose cumulative probability passes the uniform. The last row starts."""
    state = k = cumulative.shape[1]
    for t in range(len(path)):
        row, state, width = state, 0, k
        while width > 1:  # Bisection by arithmetic, since the branch would be a coin toss.
            half = width // 2
            state += half * (uniforms[t] >= cumulative[row, state + half - 1])
            width -= half
        path[t] = state
