"""Classifiers, the Gaussian process, PCA and spelling."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from generative import prose
from scipy.optimize import linprog
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC
from symspellpy import SymSpell, Verbosity

import chalkwork as cw
from sweep.case import Case, Job

Table = tuple[pd.DataFrame, pd.Series]


def numbers(n: int, k: int = 3, apart: float = 1) -> Table:
    """Six correlated columns on unlike scales, and overlapping classes with names."""
    rng = np.random.default_rng(82)
    centres, mix, codes = apart * rng.normal(size=(k, 6)), rng.normal(size=(6, 6)), rng.integers(0, k, n)
    cells = (0.5 * centres[codes] + rng.normal(size=(n, 6))) @ mix * [1, 20, 0.1, 3, 1, 7] + 15
    return pd.DataFrame(cells, columns=[*"abcdef"]), pd.Series(
        np.array(["elm", "fir", "oak"])[codes], name="y"
    )


def labels(n: int) -> Table:
    X, y = numbers(n, 2)
    return X.apply(lambda x: pd.qcut(x, 3, ["low", "mid", "high"]).astype(str)), y


def messages(n: int) -> Table:
    words, places = prose(np.random.default_rng(82), (n, 12))
    y = pd.Series(np.where(places[:, 0] % 3, "ham", "spam"), name="y")
    return pd.DataFrame({"text": [" ".join(row) for row in words[places]]}), y


def classifier(model: Any, peer: Any, table: Callable[[int], Table], *command: str) -> Callable[[int], Job]:
    def job(n: int) -> Job:
        X, y = table(n)
        given = X.text if "text" in X else X
        return Job(
            lambda: model.fit(X, y),
            {"scikit-learn": lambda: peer.fit(given, y)},
            lambda ours, theirs: np.mean(ours.predict(X[:1000]) == theirs.predict(given[:1000])) >= 0.99,
            shown=[X],
            command=["fit", *command, X.join(y), "--target", "y"],
        )

    return job


def two_classes(n: int) -> Job:
    X, y = numbers(n, 2)
    cells, codes = X.to_numpy(), (y == "fir").to_numpy(int)
    return Job(
        lambda: cw.LogisticRegression().fit(cells, codes),
        {
            "statsmodels": lambda: sm.Logit(codes, np.c_[cells, np.ones(n)]).fit(disp=0).params[:-1],
            "scikit-learn": lambda: NEWTON.fit(cells, codes).coef_[0],
        },
        lambda ours, slopes: np.allclose(ours.coef_[0], slopes, rtol=1e-2),
        shown=[cells],
    )


def separable(apart: float, n: int) -> Job:
    X, y = numbers(n, 2, apart)

    def feasible() -> bool:
        limits = np.c_[X, np.ones(n)] * np.where(y == "fir", -1, 1)[:, None]
        return linprog(np.zeros(7), limits, -np.ones(n), bounds=(None, None)).success

    return Job(
        lambda: cw.separable(X, y),
        {"linprog": feasible} if n <= 20_000 else {},
        lambda ours, theirs: ours.value == theirs,
        command=["stats", "separable", X.join(y), "--target", "y"],
    )


def gaussian_process(n: int) -> Job:
    """The peer has the same model: a length for each column, a variance and noise."""
    rng = np.random.default_rng(82)
    X = pd.DataFrame(rng.uniform(0, 5, (n, 3)), columns=[*"abc"])
    y = pd.Series(np.cos(X.a) * np.sqrt(X.b) + 0.3 * rng.normal(size=n), name="y")
    kernel = kernels.ConstantKernel() * kernels.RBF(np.ones(3)) + kernels.WhiteKernel()
    return Job(
        lambda: cw.GaussianProcess().fit(X, y),
        {"scikit-learn": lambda: GaussianProcessRegressor(kernel, normalize_y=True).fit(X, y)},
        lambda ours, theirs: (
            ours.log_likelihood_ > theirs.log_marginal_likelihood_value_ - n * np.log(y.std(ddof=0)) - 0.01
        ),
        shown=[X],
        command=["fit", "gp", X.join(y), "--target", "y"],
    )


def pca(n: int) -> Job:
    X = numbers(n)[0]
    return Job(
        lambda: cw.PCA(2).fit(X),
        {"scikit-learn": lambda: PCA(2, svd_solver="covariance_eigh").fit(X)},
        lambda ours, theirs: np.allclose(ours.components_, theirs.components_),
        shown=[X],
        command=["fit", "pca", X, "-k", 2],
    )


def spelling(n: int) -> Job:
    """From a text of n words to the corrections of a hundredth as many, and at least five."""
    words, places = prose(np.random.default_rng(82), n)
    text, typed = " ".join(words[places]), [word[1:] + word[-1] for word in words[places[: 5 + n // 100]]]

    def ours() -> Any:
        (model := cw.SpellingCorrector().fit(text)).predict(typed)
        return model

    def theirs() -> list[str]:
        speller = SymSpell()
        for word, count in Counter(text.split()).items():
            speller.create_dictionary_entry(word, count)
        return [speller.lookup(word, Verbosity.TOP)[0].term for word in typed]

    return Job(
        ours,
        {"symspellpy": theirs},
        lambda model, mended: np.mean(np.array(model.predict(typed)) == mended) > 0.7,  # Its rule is another.
        shown=[typed],
        command=["fit", "spelling", ("book.txt", text), "--correct", " ".join(typed[:5])],
    )


NEWTON = LogisticRegression(C=np.inf, solver="newton-cholesky")
INDICATORS = make_pipeline(OneHotEncoder(drop="first", sparse_output=False), NEWTON)
LEVELS, WORDS = (
    make_pipeline(OrdinalEncoder(), CategoricalNB()),
    make_pipeline(CountVectorizer(), MultinomialNB()),
)
FULL, TIED = QuadraticDiscriminantAnalysis(solver="eigen"), LinearDiscriminantAnalysis("lsqr")
MARGIN = make_pipeline(StandardScaler(), SVC(break_ties=True))
CLASSIFIERS = {
    "NaiveBayes": (cw.NaiveBayes(), GaussianNB(), numbers, "naive-bayes"),
    "NaiveBayes, labels": (cw.NaiveBayes(), LEVELS, labels, "naive-bayes"),
    "GaussianDiscriminant": (cw.GaussianDiscriminant(), FULL, numbers, "discriminant"),
    "GaussianDiscriminant, tied": (
        cw.GaussianDiscriminant("tied"),
        TIED,
        numbers,
        "discriminant",
        "--covariance=tied",
    ),
    "LogisticRegression": (cw.LogisticRegression(), NEWTON, numbers, "logistic"),
    "LogisticRegression, labels": (cw.LogisticRegression(), INDICATORS, labels, "logistic"),
}
CASES = [
    *(Case(name, classifier(*row), 100, 20_000) for name, row in CLASSIFIERS.items()),
    Case("NaiveBayes, words", classifier(cw.NaiveBayes(), WORDS, messages, "naive-bayes"), 100, 3000),
    Case("LogisticRegression, two classes", two_classes, 100, 50_000),
    Case("SVM", classifier(cw.SVM(), MARGIN, numbers, "svm"), 100, 400, power=2),
    Case("separable", partial(separable, 12), 100, 20_000),
    Case("separable, not", partial(separable, 1), 100, 20_000),
    Case("GaussianProcess", gaussian_process, 30, 120, power=3),
    Case("PCA", pca, 100, 30_000),
    Case("SpellingCorrector", spelling, 100, 10_000),
]
