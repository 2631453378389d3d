# %% [markdown]
# # 18. Networks, filters and CRFs
#
# A joint distribution of many variables is far too large to list. But if each variable touches only a
# few others, it is a product of small pieces, and we can sum the variables out one at a time. Lesson
# 6 did that along a chain. Here are three more models that live by the same idea.
#
# ## A network of causes
#
# In Russell and Norvig's example, an alarm can be set off by a burglary or by an earthquake. It is
# ringing.

# %%
import chalkwork as cw

house = cw.BayesNet.example("burglary")
ringing = house.query("burglary", {"alarm": "yes"})
cw.show(ringing.explain())
cw.show(house.query("burglary", {"alarm": "yes", "earthquake": "yes"}).summary())
ringing.plot()

# %% [markdown]
# The alarm makes a burglary 37% likely. News of an earthquake brings that down to 0.3%, although
# earthquakes have no effect on burglars. One cause has explained the alarm away, and the other is no
# longer needed.
#
# ## A chain of numbers
#
# Let the hidden state be a number that drifts, and let every piece be Gaussian. The forward algorithm
# then carries just a mean and a variance, and is called the Kalman filter. We believe that a level is
# 10, with variance 4. A gauge that is just as uncertain reads 12, so we meet it half way, at 11.

# %%
gauge = cw.KalmanFilter(
    transition=1, observation=1, transition_cov=1, observation_cov=4, initial_mean=10, initial_cov=4
)
cw.show(gauge.filter([12, 14]).explain())

# %% [markdown]
# For the Nile, the fit learns how much of each year's change is drift and how much is noise. The
# level moves with a standard deviation of 38 a year, under noise of 123. Lesson 6's model saw one
# jump in this river. This one expects small steps, so it draws the same fall as a slope.

# %%
nile = cw.examples.load("nile")
cw.show(cw.examples.credit("nile"))
flow = nile[["volume"]]

river = cw.KalmanFilter.local_level().fit(flow)
cw.show(river.summary())
river.plot(flow, time=nile["year"])

# %% [markdown]
# ## A chain of labels
#
# A conditional random field is to an HMM what logistic regression was to lesson 15's Gaussians. It
# does not model what we see. It scores each whole path of labels, and the forward algorithm adds up
# the paths. In these sentences “run” is a verb twice and a noun once, so the word alone would mislead
# us.

# %%
sentences = [["the", "run", "ends"], ["dogs", "run"], ["the", "dogs", "run"]]
tags = [["DET", "NOUN", "VERB"], ["NOUN", "VERB"], ["DET", "NOUN", "VERB"]]
features = [[{"word": word} for word in sentence] for sentence in sentences]

tagger = cw.CRF(c2=0.1).fit(features, tags)
cw.show(tagger.explain(features, y=tags))
tagger.plot(features)

# %% [markdown]
# By its own weights “run” leans to a verb, 0.68 against 0.12. But between “the” and “ends” the
# neighbours overrule it, and it is a noun with probability 0.79.
#
# ## Things to try
#
# 1. You cannot hear the alarm, but `john` and `mary` both ring to say that they can. How likely is a
#    burglary?
# 2. Blank the 1920s, by plotting `flow.mask(nile["year"].between(1920, 1929), axis=0)`. What does the
#    band do in the gap?
# 3. Tag “the cat ends” with `tagger.predict`. How can it label a word that it has never seen?
