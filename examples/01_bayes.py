# %% [markdown]
# # 1. Conditional probability and Bayes' rule
#
# Learning a fact rules some outcomes out. What is left is all that can happen now, so we measure
# every event as a share of that. A fair die shows more than 3 half of the time. Is that still so once
# we are told that it shows an odd number?

# %%
import chalkwork as cw
from chalkwork.probability import bayes, probability

cw.show(probability("1..6", "x > 3", given="x mod 2 = 1").explain())

# %% [markdown]
# ## From the effect back to the cause
#
# We often know how likely an effect is under each cause, and want the reverse. Suppose that 1% of
# people have an illness. A test is positive for 90% of the ill, and by mistake for 5% of the healthy.
# Before you read on, guess: how likely is illness after a positive result?

# %%
positive = {"illness": "90%", "health": "5%"}
first = bayes({"illness": "1%", "health": "99%"}, positive, observation="a positive")
cw.show(first.explain())
first.plot()

# %% [markdown]
# Only 2/13, or about 15%. The healthy are so many that their rare false alarms outnumber the true
# ones. Bayes' rule is the same move as with the die: keep the positives, and take the share that is
# ill.
#
# What we believe after one result is where we start for the next. If a second test errs independently
# of the first, another positive takes the chance to about 77%.

# %%
cw.show(bayes(first.posterior, positive, observation="a second positive").summary())

# %% [markdown]
# ## Which penguin is it?
#
# Here are 344 penguins of three species, from three islands in Antarctica. One is picked at random,
# and it turns out to live on Biscoe. The prior is each species' share of the birds. The likelihood is
# the share of each species that lives on Biscoe.

# %%
penguins = cw.examples.load("penguins")
cw.show(cw.examples.credit("penguins"))

prior = penguins["species"].value_counts(normalize=True)
on_biscoe = (penguins["island"] == "Biscoe").groupby(penguins["species"]).mean()
bird = bayes(prior, on_biscoe, observation="Biscoe")
cw.show(bird.explain())
bird.plot()

# %% [markdown]
# Every Gentoo in the table lives on Biscoe, yet a bird from Biscoe is a Gentoo only 74% of the time.
# P(A | B) and P(B | A) answer different questions.
#
# With the whole table in hand we can also just count, and we get the same 31/42. Bayes' rule earns
# its keep when we have the prior and the likelihood, but no such table.

# %%
cw.show(probability(penguins, "species = Gentoo", given="island = Biscoe").explain())

# %% [markdown]
# ## Things to try
#
# 1. Test only people with symptoms, of whom 20% are ill. What does one positive mean now?
# 2. Which helps more: a test that finds every ill person, or one with half as many false alarms?
# 3. Ask for the species of a bird from Dream, and then of one with `body_mass_g > 4500`.
