# %% [markdown]
# # 2. Random variables and the limit theorems
#
# A random variable puts a number on each outcome. Two dice have 36 equally likely outcomes, but their
# totals are not equally likely, because there are more ways to make some than others. The mean says
# where the distribution balances, and the variance how far it spreads.

# %%
import chalkwork as cw
from chalkwork.probability import central_limit, chebyshev_bound, large_numbers, random_variable

total = random_variable("a, b = 1..6", "a + b")
cw.show(total.explain())
total.plot()

# %% [markdown]
# ## What the variance promises
#
# Values far from the mean add a lot to the variance, so a small variance leaves little room for them.
# That is Chebyshev's inequality. It knows nothing of the shape, and so it is cautious: it allows a
# chance of 35/96 that the total is 4 or more away from 7, where the truth is 1/6.

# %%
cw.show(chebyshev_bound(total, 4).explain())

# %% [markdown]
# ## Averages settle
#
# The mean of n independent throws has 1/n of the variance of one. Put that into Chebyshev's
# inequality, and the chance of any given error falls to 0 as n grows: the law of large numbers. It is
# slow, though. A hundred times the throws make the error only ten times smaller.

# %%
throws = large_numbers("1..6", 1000, rng=0)
cw.show(throws.explain())
throws.plot()

# %% [markdown]
# ## Averages become normal
#
# The central limit theorem says what shape the remaining error has. Take the masses of real penguins,
# in grams. They are a mix of three species and two sexes, and their distribution leans to one side.
# Draw two birds at random, with replacement, and their mean still shows it.

# %%
mass = cw.examples.load("penguins")["body_mass_g"]
cw.show(cw.examples.credit("penguins"))

pairs = central_limit(mass, 2, rng=0)
cw.show(pairs.summary())
pairs.plot()

# %% [markdown]
# Now average 30 birds at a time. Heavy and light birds mostly cancel, and what survives of the
# original distribution is its mean and its variance. The means gather in a bell about 4202 g, with a
# standard deviation of 146 g. This is why the normal distribution turns up wherever we average.

# %%
thirties = central_limit(mass, 30, rng=0)
cw.show(thirties.explain())
thirties.plot()

# %% [markdown]
# ## Things to try
#
# 1. Find the distribution of `max(a, b)`. Guess first whether its mean is above or below 3.5.
# 2. How many birds must be averaged to halve that 146 g? Check your answer.
# 3. Put the rare event `"bernoulli(0.01)"` in place of `mass`. Are 30 draws still enough for a bell?
