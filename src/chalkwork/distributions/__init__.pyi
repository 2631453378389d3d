from .base import Distribution as Distribution
from .categorical import Categorical as Categorical
from .continuous import (
    Beta as Beta,
    LogNormal as LogNormal,
    Normal as Normal,
    StudentT as StudentT,
    Uniform as Uniform,
)
from .covariances import (
    InverseWishart as InverseWishart,
    NormalInverseGamma as NormalInverseGamma,
    NormalInverseWishart as NormalInverseWishart,
)
from .discrete import (
    Bernoulli as Bernoulli,
    BetaBinomial as BetaBinomial,
    Binomial as Binomial,
    Geometric as Geometric,
    NegativeBinomial as NegativeBinomial,
    Poisson as Poisson,
)
from .elliptical import MultivariateNormal as MultivariateNormal, MultivariateT as MultivariateT
from .estimation import (
    bias as bias,
    estimate as estimate,
    posterior as posterior,
    rank_families as rank_families,
)
from .multivariate import Independent as Independent
from .positive import (
    ChiSquared as ChiSquared,
    Exponential as Exponential,
    F as F,
    Gamma as Gamma,
    InverseGamma as InverseGamma,
    Lomax as Lomax,
)
from .simplex import (
    Dirichlet as Dirichlet,
    DirichletMultinomial as DirichletMultinomial,
    Multinomial as Multinomial,
)
from .univariate import Continuous as Continuous, Discrete as Discrete, Univariate as Univariate
