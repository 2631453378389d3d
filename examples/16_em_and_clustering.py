# %% [markdown]
# # 16. EM and clustering
#
# Now there are no labels. If we knew the groups, we could find their centres, and if we knew the
# centres, we could find the groups. Knowing neither, k-means guesses the centres and then takes
# turns. Neither turn can raise the sum of squared distances, so it must come to rest.

# %%
import pandas as pd

import chalkwork as cw
from chalkwork.distributions import Normal

points = [[1], [2], [4], [7], [8]]
cw.show(cw.KMeans(2, init=[[1], [4]]).fit(points).explain(points))
cw.show(cw.KMeans(2, init=[[1], [8]]).fit(points).summary())

# %% [markdown]
# At rest is not the same as best. From the first start, the 4 ends up with 7 and 8, at an inertia of
# 9.17. From the second it joins 1 and 2, at 5.17. This is why a fit usually tries several starts.
#
# ## Share the doubtful points
#
# The 4 lies between the groups, and k-means must give all of it to one. A mixture of Gaussians shares
# it out by Bayes' rule: that is the E-step. Each Gaussian is then fitted to its shares: the M-step.
# Here the 4 goes 65% to the left and 35% to the right.

# %%
guess = cw.Mixture.from_parameters([0.5, 0.5], [Normal(2, 2), Normal(7, 2)])
cw.show(guess.explain(points))

# %% [markdown]
# ## Finding species without being told
#
# Hide the penguins' species, and keep the lengths of their bills and flippers. We ask k-means for
# three groups, and only afterwards compare them with the truth.

# %%
penguins = cw.examples.load("penguins").dropna(subset="bill_length_mm")
cw.show(cw.examples.credit("penguins"))
X = penguins[["bill_length_mm", "flipper_length_mm"]]

hard = cw.KMeans(3, random_state=0).fit(X)
cw.show(pd.crosstab(penguins["species"], hard.labels_, colnames=["cluster"], margins=True))
hard.plot(X)

# %% [markdown]
# It puts 38 Adelies in with the Chinstraps. It is mainly the bill that tells those two species apart.
# But to k-means a millimetre is the same in every direction, so an Adelie with long flippers is drawn
# to the wrong centre.
#
# A mixture learns each group's own spread and tilt. It can also choose how many groups there are, by
# BIC, which charges each new component for its parameters.

# %%
soft = cw.Mixture(random_state=0).fit(X)
cw.show(soft.summary())
cw.show(pd.crosstab(penguins["species"], soft.predict(X), colnames=["component"], margins=True))
soft.plot(X)

# %% [markdown]
# It chooses three, and they match the species for all but 18 of the 342 birds.
#
# ## Things to try
#
# 1. Give both guessed Gaussians a standard deviation of 0.5. What happens to the shares, and which
#    method does EM now resemble?
# 2. Give k-means `(X - X.mean()) / X.std()`. How many Adelies go astray now?
# 3. Use `soft.predict_proba(X)` to find the bird that the mixture is least sure of. Where does it
#    lie?
