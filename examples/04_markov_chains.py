# %% [markdown]
# # 4. Markov chains
#
# Tomorrow is not independent of today. The simplest model with a memory lets the next state depend on
# the present one, and on nothing earlier. Say that sun is followed by sun 9 times in 10, and rain by
# rain half of the time. It is raining: what of the day after tomorrow?

# %%
import numpy as np

import chalkwork as cw

weather = cw.MarkovChain("0.9 0.1; 0.5 0.5", states=["sun", "rain"])
cw.show(weather.n_step(2, start="rain").explain())
weather.plot()

# %% [markdown]
# ## The chain forgets its start
#
# We added up the two ways through tomorrow, which is just what multiplying the matrix by itself does.
# Keep multiplying, and the forecast settles. Ten days on, it hardly matters that today was wet.

# %%
later = weather.n_step(10, start="rain")
cw.show(later.summary())
later.plot()

# %% [markdown]
# Where it settles, one more step changes nothing, so the flow from sun to rain must equal the flow
# back. Rain ends five times as readily as sun does. To balance that, there must be five sunny days
# for each wet one: shares of 5/6 and 1/6.

# %%
cw.show(weather.stationary().explain())

# %% [markdown]
# ## Good quarters and bad
#
# To learn a chain from data, count the moves. Mark each quarter from 1959 to 2009 by whether the
# output of the United States grew or shrank.

# %%
economy = cw.examples.load("macrodata")
cw.show(cw.examples.credit("macrodata"))

quarters = np.where(economy["realgdp"].diff().dropna() > 0, "grows", "shrinks")
cycle = cw.MarkovChain().fit(quarters)
cw.show(cycle.explain(quarters))
cycle.plot()

# %% [markdown]
# Output shrinks in 10% of the quarters that follow growth, but in 36% of those that follow a fall.
# Were the quarters independent, those two would differ only by chance. Bad quarters come in runs, and
# the chain says how long a run lasts: 1.6 quarters on average.

# %%
cw.show(cycle.hitting(["grows"]).explain())

# %% [markdown]
# ## Things to try
#
# 1. Make the weather alternate, with `"0 1; 1 0"`. Is there a stationary distribution? Does the
#    forecast ever settle on it?
# 2. Compare `cycle.sample(200, rng=0)` with `quarters`. What is the longest run of falls in each?
# 3. Fit a chain to whether `unemp` rose. Is its memory stronger or weaker than that of output?
