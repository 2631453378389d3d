"""The Gaussian process and the SVM, beside scikit-learn's."""

from collections.abc import Iterator

import numpy as np
from harness import Row, fastest, timed
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import chalkwork as cw


def waves(n: int, d: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(n)
    X = rng.uniform(-2, 2, (n, d))
    return X, np.sin(2 * X[:, 0]) + 0.3 * X[:, -1] ** 2 + 0.1 * X.sum(axis=1) + 0.2 * rng.normal(size=n)


def likelihood(n: int = 2000, d: int = 8) -> Iterator[Row]:
    (X, y), lengths = waves(n, d), np.linspace(1, 3, d)
    kernel = kernels.ConstantKernel(2) * kernels.RBF(lengths) + kernels.WhiteKernel(0.1)
    peer = GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(X, y)
    name, theirs, expected = fastest(
        {"scikit-learn": lambda: peer.log_marginal_likelihood(kernel.theta, True)}
    )
    model = cw.GaussianProcess(cw.kernels.Gaussian(lengths, 2), 0.1, mean=0)
    ours, found = timed(lambda: model.log_marginal_likelihood(X, y))
    error = abs(np.append(found.value, found.gradient) / np.append(*expected) - 1).max()
    yield Row(
        f"GP likelihood and gradient: n {n}, d {d}",
        name,
        theirs,
        ours,
        3.5,
        f"within {error:.0e}",
        error < 1e-9,
    )


def default_fits() -> Iterator[Row]:
    """scikit-learn's bare default has one length and no noise, so the same model is timed too."""
    for n, d in (100, 1), (100, 8), (600, 6):
        X, y = waves(n, d)
        ours, model = timed(lambda: cw.GaussianProcess().fit(X, y))  # noqa: B023
        same = kernels.ConstantKernel() * kernels.RBF(np.ones(d)) + kernels.WhiteKernel()
        for name, peer, unit in (
            ("scikit-learn, bare default", GaussianProcessRegressor(), 1),
            ("scikit-learn, same model", GaussianProcessRegressor(same, normalize_y=True), y.std()),
        ):
            _name, theirs, peer = fastest({name: lambda: peer.fit(X, y)})  # noqa: B023
            gain = model.log_likelihood_ - (peer.log_marginal_likelihood_value_ - n * np.log(unit))
            yield Row(
                f"GP, default fit: n {n}, d {d}", name, theirs, ours, 1, f"{gain:+.2f} nats", gain > -0.01
            )


def machines() -> Iterator[Row]:
    for n, d, target in (100, 4, 1), (8000, 16, 1 / 1.1):
        X, y = waves(n, d)
        y = np.digitize(y, [0, 1])
        peer, model = make_pipeline(StandardScaler(), SVC(gamma=1 / d, break_ties=True)), cw.SVM()
        rows = X[:1000]
        agreement = np.mean(model.fit(X, y).predict(rows) == peer.fit(X, y).predict(rows))
        for work, call in ("fit", lambda m: m.fit(X, y)), ("predict", lambda m: m.predict(rows)):  # noqa: B023
            theirs, ours = timed(lambda: call(peer))[0], timed(lambda: call(model))[0]  # noqa: B023
            answer = f"{agreement:.1%} of classes equal"
            yield Row(
                f"SVM, {work}: n {n}, d {d}",
                "scikit-learn, standardised",
                theirs,
                ours,
                target,
                answer,
                agreement > 0.99,
            )


def rows() -> Iterator[Row]:
    yield from likelihood()
    yield from default_fits()
    yield from machines()
