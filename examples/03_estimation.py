# %% [markdown]
# # 3. Estimation, tests and information
#
# Probability goes from a model to the data. Statistics goes back. A coin lands heads 7 times in 10:
# what is its chance p of heads? Try every p, and keep the one under which these tosses were
# likeliest.

# %%
import chalkwork as cw
from chalkwork.distributions import Bernoulli, estimate
from chalkwork.information import entropy, mutual_information

coin = estimate(Bernoulli, [1, 1, 0, 1, 1, 0, 1, 1, 0, 1])
cw.show(coin.explain())
coin.plot()

# %% [markdown]
# The peak is at 0.7, but it is broad. The interval runs from 0.35 to 0.93, so ten tosses cannot even
# tell this coin from a fair one. An estimate means little without its uncertainty.
#
# ## Could it be chance?
#
# Two samples never have quite the same mean. A test asks how often chance alone would give a gap as
# large as the one we see, and calls the answer the p-value. Do male and female Adelie penguins differ
# in mass?

# %%
penguins = cw.examples.load("penguins")
cw.show(cw.examples.credit("penguins"))

adelie = penguins[penguins["species"] == "Adelie"]
gap = cw.stats.t_test(adelie["body_mass_g"], by=adelie["sex"])
cw.show(gap.explain())
gap.plot()

# %% [markdown]
# The females are lighter by 675 g on average, which is 13 standard errors. Chance would almost never
# do that. Note what the p-value is not: it is neither the size of the gap nor the probability that
# there is none. For the size, read the interval.
#
# ## How much does it tell us?
#
# Entropy measures uncertainty in bits, or yes-or-no questions. With chances of 1/2, 1/4 and 1/4, ask
# about the likeliest outcome first. Half of the time one question does it, and otherwise two: 1.5 on
# average.

# %%
cw.show(entropy("1/2 1/4 1/4").explain())

# %% [markdown]
# Mutual information is the uncertainty that one variable removes from another. A penguin's species
# holds 1.51 bits, and its island gives away 0.75 of them. Its sex gives away next to nothing, since
# each species is about half female.

# %%
island = mutual_information(penguins["species"], penguins["island"])
cw.show(island.explain())
cw.show(mutual_information(penguins["species"], penguins["sex"]).summary())
island.plot()

# %% [markdown]
# ## Things to try
#
# 1. Repeat the list of tosses ten times. What happens to the peak, and to the interval?
# 2. Test the gap on `adelie.head(8)` alone. Which changes more, the gap or the p-value?
# 3. Which says more about the species, the island or `flipper_length_mm`?
