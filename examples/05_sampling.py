# %% [markdown]
# # 5. Sampling
#
# When a sum or an integral is too hard, draw at random and average. A computer starts with only one
# kind of draw, spread evenly from 0 to 1, so the first task is to turn that into others.
#
# Take the density 2x on that range. The probability of falling below x is x². Set that equal to an
# even draw u, and x = √u has the density that we want: where the CDF is steep, it catches more of the
# u's.

# %%
import chalkwork as cw
from chalkwork.distributions import Beta
from chalkwork.sampling import integrate, inverse_cdf, rejection

ramp = inverse_cdf("2x", 1000, bounds=(0, 1), rng=0)
cw.show(ramp.explain())
ramp.plot()

# %% [markdown]
# ## Throw darts
#
# Often we cannot invert the CDF, or do not even know the constant that makes the density add up to 1.
# Then throw darts at a box round the curve, and keep those that land under it. The taller the curve,
# the more are kept there. This hump fills 2/3 of its box, and about that share of the darts survive.

# %%
hump = rejection("x(1 - x)", 1000, bounds=(0, 1), rng=0)
cw.show(hump.explain())
hump.plot()

# %% [markdown]
# ## An average is an integral
#
# Darts measure areas too. The share of them that land in the unit circle, times the area of the
# square round it, estimates π. We get 3.16, and the draws themselves say how far to trust that: the
# standard error is 0.016.

# %%
cw.show(integrate("x^2 + y^2 < 1", (-1, 1), rng=0).explain())

# %% [markdown]
# ## A dry year on the Nile
#
# In a century of records, the Nile's flow fell below 700 (in hundreds of millions of cubic metres) 6
# times. How likely is at least one such year in the next ten? If the years are independent, each with
# a chance p, the answer is 1 − (1 − p)¹⁰.
#
# But we do not know p. Starting from a flat prior, Bayes' rule leaves it with the distribution
# Beta(7, 95). So draw many values of p, work out the answer for each, and average.

# %%
flow = cw.examples.load("nile")["volume"]
cw.show(cw.examples.credit("nile"))

dry = int((flow < 700).sum())
risk = integrate("1 - (1 - p)^10", Beta(1 + dry, 1 + len(flow) - dry), rng=0)
cw.show(risk.explain())
risk.plot()

# %% [markdown]
# The risk is about 49%. The small standard error says only that we drew enough. It does not say that
# the model is right, and lesson 6 finds a reason to doubt that all these years are alike.
#
# ## Things to try
#
# 1. Estimate π with `n=1_000_000`. How many more digits do you get for a hundred times the work?
# 2. Reject from the narrow peak `x^50 (1 - x)^50`. What share of the darts is wasted?
# 3. Work out the risk again from the years since 1899 alone, `flow[28:]`.
