# %% [markdown]
# # 15. The Gaussian, and two ways to classify
#
# A Gaussian in several variables is a cloud with a centre and a covariance, which gives its spread
# and tilt. Its great convenience is that a slice through it is a Gaussian again. Here two variables
# tend to move together. See that the second is 2, and the first moves its mean from 0 to 1, while its
# variance falls from 2 to 1.5.

# %%
import chalkwork as cw
from chalkwork.distributions import MultivariateNormal

cut = MultivariateNormal("0 0", "2 1; 1 2").condition({1: 2})
cw.show(cut.explain())
cut.plot()

# %% [markdown]
# ## Model each class
#
# A generative classifier learns what each class looks like, and turns that round with Bayes' rule.
# Class a has the values 1, 2 and 3, and class b has 5, 6 and 7. Give each a Gaussian, with one
# variance between them. Which class does 3.5 belong to?

# %%
small = cw.GaussianDiscriminant("tied").fit([[1], [2], [3], [5], [6], [7]], list("aaabbb"))
cw.show(small.explain([[3.5]]))

# %% [markdown]
# The squares cancelled, and left log-odds that are a straight line in x. That suggests a short cut.
# If a line is all we shall use, why not fit it directly, and never model the classes? That is
# logistic regression, a discriminative classifier.
#
# ## Both, on the same birds
#
# We ask each for the sex of an Adelie penguin, from the depth of its bill and its mass.

# %%
penguins = cw.examples.load("penguins").dropna()
cw.show(cw.examples.credit("penguins"))
adelie = penguins[penguins["species"] == "Adelie"]
X, sex = adelie[["bill_depth_mm", "body_mass_g"]], adelie["sex"]

generative = cw.GaussianDiscriminant("tied").fit(X, sex)
cw.show(generative.summary())
cw.show(generative.coef_[1] - generative.coef_[0])  # the slopes of its log-odds
generative.plot(X, y=sex)

# %%
discriminative = cw.LogisticRegression().fit(X, sex)
cw.show(discriminative.summary())
discriminative.plot(X, y=sex)

# %% [markdown]
# Both end in a line for the log-odds, and the two lines are much alike. The first has slopes of 1.02
# for a millimetre and 0.0063 for a gram, and the second 1.07 and 0.0072. To compare the models
# fairly, fit on the birds of 2007 and 2008, and score on those of 2009.

# %%
past = adelie["year"] < 2009
for model in cw.GaussianDiscriminant("tied"), cw.LogisticRegression():
    right = model.fit(X[past], sex[past]).predict(X[~past]) == sex[~past]
    cw.show(f"{type(model).__name__}: {right.sum()} of {len(right)} right")

# %% [markdown]
# Each gets 43 of the 52 right, so there is nothing to choose here. The generative model assumes more,
# and in return it can do more, such as class a bird with a measurement missing. Logistic regression
# assumes less, so it has less to get wrong when the classes have other shapes.
#
# ## Things to try
#
# 1. Give class a the same three values twice over. Which way does the probability at 3.5 move, and
#    why?
# 2. Use `"full"` in place of `"tied"`, so that each sex has its own covariance. What shape is the
#    boundary?
# 3. Fit logistic regression to the six small values, and read its warning. Why has it no best slope?
