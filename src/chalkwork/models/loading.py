"""Opening a saved model of any kind."""

import os
from typing import Any

import chalkwork
from chalkwork.errors import InputError
from chalkwork.io import model_file
from chalkwork.language import _

_SAVED_MODELS = (
    "BayesNet",
    "CRF",
    "DBSCAN",
    "Hierarchical",
    "GaussianProcess",
    "HMM",
    "KalmanFilter",
    "KMeans",
    "LinearRegression",
    "LogisticRegression",
    "MarkovChain",
    "Mixture",
    "GaussianDiscriminant",
    "NaiveBayes",
    "PCA",
    "SpellingCorrector",
    "SVM",
)


def load(path: str | os.PathLike[str]) -> Any:
    """The model that ``save`` wrote to ``path``. Nothing in the file is run."""
    contents = model_file.read(path)
    if (kind := contents.header.get("model")) not in _SAVED_MODELS:
        raise InputError(
            _(
                "{path} holds a “{kind}”, which this chalkwork does not know: upgrade it.",
                path=path,
                kind=kind,
            )
        )
    try:
        return getattr(chalkwork, kind)._opened(contents)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise model_file.damaged(path) from error
