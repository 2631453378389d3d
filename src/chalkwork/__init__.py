"""The mathematics of machine learning, with the working shown.

Names load on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chalkwork import (
        calculus,
        distributions,
        examples,
        information,
        linalg,
        optimize,
        probability,
        processes,
        sampling,
    )
    from chalkwork.engine.parallel import set_threads
    from chalkwork.errors import CheckError, FitWarning, InputError, LimitError
    from chalkwork.io.tables.reading import read_table
    from chalkwork.models.bayesnet.model import BayesNet
    from chalkwork.models.cluster.kmeans import KMeans
    from chalkwork.models.crf.model import CRF
    from chalkwork.models.hmm.model import HMM
    from chalkwork.models.kalman.model import KalmanFilter
    from chalkwork.models.loading import load
    from chalkwork.models.markov.model import MarkovChain
    from chalkwork.models.mixture.model import Mixture
    from chalkwork.models.particle.filtering import particle_filter
    from chalkwork.working.steps import Working

__version__ = "0.1.0"

__all__ = [
    "CRF",
    "HMM",
    "BayesNet",
    "CheckError",
    "FitWarning",
    "InputError",
    "KMeans",
    "KalmanFilter",
    "LimitError",
    "MarkovChain",
    "Mixture",
    "Working",
    "calculus",
    "distributions",
    "examples",
    "information",
    "linalg",
    "load",
    "optimize",
    "particle_filter",
    "probability",
    "processes",
    "read_table",
    "sampling",
    "set_threads",
]

_HOMES = {
    "CheckError": "errors",
    "FitWarning": "errors",
    "HMM": "models.hmm.model",
    "InputError": "errors",
    "KMeans": "models.cluster.kmeans",
    "LimitError": "errors",
    "Mixture": "models.mixture.model",
    "BayesNet": "models.bayesnet.model",
    "CRF": "models.crf.model",
    "KalmanFilter": "models.kalman.model",
    "MarkovChain": "models.markov.model",
    "particle_filter": "models.particle.filtering",
    "Working": "working.steps",
    "load": "models.loading",
    "read_table": "io.tables.reading",
    "set_threads": "engine.parallel",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'chalkwork' has no attribute {name!r}")
    if name not in _HOMES:
        return import_module(f"chalkwork.{name}")
    globals()[name] = getattr(import_module(f"chalkwork.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
