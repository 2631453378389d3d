# %% [markdown]
# # 9. Eigenvectors
#
# A matrix turns most vectors. An eigenvector is one that it only stretches, by a factor called the
# eigenvalue. Along such directions the matrix is as simple as a number.
#
# If Av = λv, then A − λI sends v to 0. It flattens the space, so its determinant is 0. That gives an
# equation for λ alone, and then each λ gives its v.

# %%
import chalkwork as cw
from chalkwork.linalg import eig, power_iteration

found = eig("2 1; 1 2")
cw.show(found.explain())
found.plot()

# %% [markdown]
# ## The largest one takes over
#
# Any vector in the plane is a mix of (1, 1) and (1, −1). Each multiplication triples the first part
# and leaves the second as it is. So multiply again and again, and the vector swings towards (1, 1),
# with no determinant needed. Watch the residual: it soon falls to a third at each step, which is the
# ratio of the two eigenvalues.

# %%
repeated = power_iteration("2 1; 1 2", start="1 0")
cw.show(repeated.explain())
repeated.plot()

# %% [markdown]
# We have met this already. A step of lesson 4's weather multiplies the forecast by a matrix, written
# here with a column for each state left. The eigenvector for 1 is the long run, five sunny days to
# one wet. The other eigenvalue, 2/5, is how much of today's news is left a day later.

# %%
cw.show(eig("0.9 0.5; 0.1 0.5").summary())

# %% [markdown]
# ## The axes of a cloud of points
#
# Penguins with long bills tend to have long flippers, so a plot of one against the other is a tilted
# cloud. Its covariance matrix is symmetric, and so has eigenvectors at right angles. They are the
# cloud's own axes, and each eigenvalue is the variance along one.

# %%
lengths = cw.examples.load("penguins")[["bill_length_mm", "flipper_length_mm"]]
cw.show(cw.examples.credit("penguins"))

axes = eig(lengths.cov())
cw.show(axes.explain())
cw.distributions.MultivariateNormal(lengths.mean(), lengths.cov()).ellipse(0.95).plot()

# %% [markdown]
# The dots in the picture are random draws from a Gaussian with the birds' mean and covariance. The
# long axis points along (0.27, 0.96): mostly flipper, with some bill. The variance along it is 212,
# against 16 across it. So one number, a bird's place on that axis, says most of what the two lengths
# say. Lesson 10 builds on this.
#
# ## Things to try
#
# 1. Find the eigenvalues of the quarter turn `"0 -1; 1 0"`. Why can no real vector keep its
#    direction?
# 2. Run the power iteration on `"10 1; 1 10"`. Use its eigenvalues to say why it is slower.
# 3. Add the two eigenvalues of the covariance matrix, and then its diagonal. What do both sums
#    measure?
