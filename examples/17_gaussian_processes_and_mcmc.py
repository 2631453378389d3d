# %% [markdown]
# # 17. Gaussian processes and MCMC
#
# A fitted curve is one answer. Bayes' rule gives every answer, each with its probability. This lesson
# shows two ways to handle so many: by formula when everything is Gaussian, and by sampling when it is
# not.
#
# A Gaussian process says that a curve's heights are jointly Gaussian, and that near places have like
# heights. To predict is then to take a slice, as in lesson 15. We read the heights 1, 2 and 0 at the
# places 0, 1 and 3. What is the height at 2?

# %%
import numpy as np

import chalkwork as cw
from chalkwork.sampling import metropolis

curve = cw.GaussianProcess("gaussian(length=1, variance=1)", noise_variance=0.01, mean=0)
curve.fit([[0], [1], [3]], [1, 2, 0])
cw.show(curve.explain([2]))
curve.plot()

# %% [markdown]
# The band pinches at each reading and swells between them: the model knows where it has not looked.
#
# ## A walk that draws from a distribution
#
# Other posteriors have no such formula. But prior times likelihood is easy to work out at any one
# point, and Metropolis's walk needs no more. Propose a step. Take it if it leads uphill, and
# otherwise with a chance equal to the ratio of the heights. In the long run, this Markov chain visits
# each place as often as the posterior says.
#
# Try it where we know the answer. After 7 heads and 3 tails, from a flat prior, a coin's chance of
# heads has the mean 2/3.

# %%
coin = metropolis("p^7 (1 - p)^3", 0.5, 2000, log=False, bounds=(0, 1), step=0.3, rng=0)
cw.show(coin.explain())
coin.plot()

# %% [markdown]
# ## Signal and noise on the Nile
#
# On real data, a Gaussian process picks the settings under which the readings are likeliest. For the
# Nile it finds a curve with a length of about 3.5 years, read through noise with a standard deviation
# of 117.

# %%
nile = cw.examples.load("nile")
cw.show(cw.examples.credit("nile"))
years, flow = nile[["year"]], nile["volume"]

river = cw.GaussianProcess("matern").fit(years, flow)
cw.show(river.summary())
river.plot()

# %% [markdown]
# But how sure is that split between curve and noise? The posterior of their two standard deviations
# is not Gaussian, so we walk, with flat priors and the length held fixed. Lesson 9 makes each step
# cheap: along the kernel's eigenvectors, the readings are independent.

# %%
axes = cw.linalg.eig(cw.kernels.Matern(length=3.5)(years, years))
parts = (flow - flow.mean()).to_numpy() @ axes.vectors


def log_posterior(sd: np.ndarray) -> float:
    variances = sd[0] ** 2 * axes.values + sd[1] ** 2
    return -0.5 * np.sum(np.log(variances) + parts**2 / variances)


split = metropolis(log_posterior, {"curve": 100, "noise": 100}, 1000, bounds=(1, 500), rng=0)
cw.show(split.summary())
split.plot()

# %% [markdown]
# The chains agree with one another, so we can read the draws as the posterior. The noise is known to
# about a tenth of its size. The curve's own spread is about twice as uncertain: a century holds many
# readings of the noise, but few separate swings of the curve.
#
# ## Things to try
#
# 1. Give the first curve a length of 0.3, and then of 3. What happens to the band between the
#    readings?
# 2. Walk over the coin with `step=0.005`. Nearly every step is accepted, so why is the result worse?
# 3. Ask `river.predict([1975, 2050], return_std=True)`. What does the model fall back on, far from
#    its data?
