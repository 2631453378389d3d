# %% [markdown]
# # 10. The SVD and principal components
#
# Not every matrix has eigenvectors at right angles, and one that is not square has none at all. But
# every matrix turns a circle into an ellipse, perhaps a flat one. The singular value decomposition
# names the parts: V holds the directions that land on the ellipse's axes, Σ their lengths, and U the
# axes themselves.

# %%
from sklearn.datasets import load_digits

import chalkwork as cw
from chalkwork.linalg import low_rank, svd

parts = svd("3 0; 4 5")
cw.show(parts.explain())
parts.plot()

# %% [markdown]
# ## Keep the long axes
#
# This ellipse is three times as long as it is wide. Forget its width, and the matrix has rank 1. No
# other matrix of that rank comes nearer, and the error is just the singular value that we dropped.

# %%
cw.show(low_rank("3 0; 4 5", 1).summary())

# %% [markdown]
# ## Four measurements in one picture
#
# Do that to a table of data, after taking away each column's mean, and you have principal component
# analysis. The long axes are the directions in which the rows differ most.
#
# Our penguins are measured in millimetres and in grams. Left so, the grams would win merely by being
# large numbers, so we first divide each column by its standard deviation.

# %%
sizes = cw.examples.load("penguins").filter(regex="_mm|_g")
cw.show(cw.examples.credit("penguins"))

birds = cw.PCA(2, standardize=True).fit(sizes)
cw.show(birds.explain())
birds.plot(sizes)

# %% [markdown]
# Two components keep 88% of the variance. Read the loadings to see what they mean. The first rises
# with flipper, mass and bill length, and falls with bill depth: it sets large birds with slim bills
# against the rest. The second is almost all bill. The birds fall into two clouds, though PCA was
# never told of species.
#
# ## How many dimensions matter?
#
# Lesson 7's handwritten digits had 64 pixels and rank 61. But neighbouring pixels are inked together,
# so most of those directions hardly vary. Ask for 90% of the variance, and 21 are enough.
#
# The data is E. Alpaydin and C. Kaynak's, from the UCI repository, as shipped with scikit-learn.

# %%
digits = load_digits().data
writing = cw.PCA(0.9).fit(digits)
cw.show(writing.summary())

# %% [markdown]
# ## Things to try
#
# 1. Leave out `standardize=True`. What does the first component measure now?
# 2. Take the SVD of `"1 2; 2 4"`, which flattens the plane. What is its second singular value?
# 3. Draw `writing.reconstruct(digits)[0].reshape(8, 8)` with matplotlib's `imshow`. How few
#    components leave the digit legible?
