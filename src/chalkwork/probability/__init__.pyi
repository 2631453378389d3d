from .bounds import (
    chebyshev_bound as chebyshev_bound,
    chebyshev_sample_size as chebyshev_sample_size,
    markov_bound as markov_bound,
)
from .causes import bayes as bayes, total_probability as total_probability
from .events import probability as probability, repeated_trials as repeated_trials
from .independence import independent as independent
from .limits import central_limit as central_limit, large_numbers as large_numbers
from .linear import affine as affine
from .moments import covariance as covariance, expectation as expectation
from .spaces import Space as Space, joint as joint, marginal as marginal, space as space, tabulate as tabulate
from .summaries import conditional as conditional, random_variable as random_variable
from .transforms.change import transform as transform
