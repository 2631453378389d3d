"""Drawing from distributions that are known only through weights, a density or conditionals.

Names load on first use, so that only `resample` brings in Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chalkwork.sampling.chains import diagnose
    from chalkwork.sampling.conditionals import gibbs
    from chalkwork.sampling.estimates import importance, integrate
    from chalkwork.sampling.hastings import metropolis
    from chalkwork.sampling.independent import inverse_cdf, rejection
    from chalkwork.sampling.resampling import resample

__all__ = [
    "diagnose",
    "gibbs",
    "importance",
    "integrate",
    "inverse_cdf",
    "metropolis",
    "rejection",
    "resample",
]

_HOMES = {
    "diagnose": "chains",
    "gibbs": "conditionals",
    "importance": "estimates",
    "integrate": "estimates",
    "inverse_cdf": "independent",
    "metropolis": "hastings",
    "rejection": "independent",
    "resample": "resampling",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
