"""Events, random variables and the limit theorems. SymPy and the distributions load only when needed."""

from chalkwork.probability.bounds import chebyshev_bound, chebyshev_sample_size, markov_bound
from chalkwork.probability.causes import bayes, total_probability
from chalkwork.probability.events import probability, repeated_trials
from chalkwork.probability.independence import independent
from chalkwork.probability.limits import central_limit, large_numbers
from chalkwork.probability.linear import affine
from chalkwork.probability.moments import conditional, covariance, expectation, random_variable
from chalkwork.probability.spaces import Space, joint, marginal, space, tabulate
from chalkwork.probability.transforms.change import transform

__all__ = [
    "Space",
    "affine",
    "bayes",
    "central_limit",
    "chebyshev_bound",
    "chebyshev_sample_size",
    "conditional",
    "covariance",
    "expectation",
    "independent",
    "joint",
    "large_numbers",
    "marginal",
    "markov_bound",
    "probability",
    "random_variable",
    "repeated_trials",
    "space",
    "tabulate",
    "total_probability",
    "transform",
]
