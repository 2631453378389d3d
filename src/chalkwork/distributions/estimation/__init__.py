"""From data to a distribution: maximum likelihood, MAP, conjugate posteriors and bias."""

from chalkwork.distributions.estimation.biases import bias
from chalkwork.distributions.estimation.estimates import estimate
from chalkwork.distributions.estimation.posteriors import posterior
from chalkwork.distributions.estimation.ranking import rank_families

__all__ = ["bias", "estimate", "posterior", "rank_families"]
