"""Sample paths of the basic random processes."""

from chalkwork.processes.paths import Paths, bernoulli, brownian_motion, poisson, random_walk

__all__ = ["Paths", "bernoulli", "brownian_motion", "poisson", "random_walk"]
