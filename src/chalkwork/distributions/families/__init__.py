"""Families: k distributions of one kind as stacked arrays, with their statistics and estimates."""

from chalkwork.distributions.families.base import Components, Family
from chalkwork.distributions.families.categorical import CategoricalFamily
from chalkwork.distributions.families.gaussian import GaussianFamily
from chalkwork.distributions.families.linear import (
    BernoulliFamily,
    ExponentialFamily,
    GammaFamily,
    PoissonFamily,
)

_KINDS = GaussianFamily, PoissonFamily, BernoulliFamily, CategoricalFamily, ExponentialFamily, GammaFamily
FAMILIES: dict[str, type[Family]] = {kind.name: kind for kind in _KINDS}

__all__ = ["FAMILIES", "Components", "Family"]
