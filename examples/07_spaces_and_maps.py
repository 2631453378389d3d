# %% [markdown]
# # 7. Spaces and maps
#
# There are two things to do with vectors: scale them, and add them. All that can be made in that way
# is their span. Two vectors in space, if they do not lie along one line, span a plane. Take the plane
# of (1, 1, 1) and (1, −1, 1), and ask whether (3, −1, 3) is in it. That is a system of equations, so
# we reduce it.

# %%
from sklearn.datasets import load_digits

import chalkwork as cw
from chalkwork.linalg import coordinates, linear_map, rank, span, subspaces

cw.show(span("1 1 1; 1 -1 1", "3 -1 3").explain())

# %% [markdown]
# ## Coordinates are a recipe
#
# It does, so as a third vector it would add nothing. A basis is a spanning set with nothing to spare,
# and then each vector has exactly one recipe: its coordinates. The point (4, 5) stays where it is
# when we choose other axes. Only its description changes.

# %%
turned = coordinates("4 5", "1 1; -1 1")
cw.show(turned.explain())
turned.plot()

# %% [markdown]
# ## A matrix moves the whole space
#
# A linear map respects scaling and adding. So once we know where it sends a basis, we know where it
# sends everything, and a matrix is just that list: each column is where one axis lands.

# %%
shear = linear_map("1 1; 0 1", vector="1 2")
cw.show(shear.explain())
shear.plot()

# %% [markdown]
# A shear can be undone. The next map cannot, for both its columns lie along one line, and the plane
# is flattened onto it. The dimensions that survive are the rank. Those sent to 0 are the null space.
# Together they always make up the number of columns: here 1 + 1 = 2.

# %%
flat = linear_map("1 2; 2 4")
cw.show(flat.summary())
flat.plot()

# %% [markdown]
# ## How many dimensions has handwriting?
#
# A picture of 8 by 8 pixels is a vector of 64 numbers. Stack 1797 handwritten digits as the rows of a
# matrix. Do they span the whole space of such pictures?
#
# The data is E. Alpaydin and C. Kaynak's, from the UCI repository, as shipped with scikit-learn.

# %%
digits = load_digits().data
cw.show(digits.shape)
cw.show(rank(digits).explain())

unused = subspaces(digits).null_space.round(6).any(axis=0)
cw.show(unused.reshape(8, 8).astype(int))

# %% [markdown]
# The rank is 61, so 3 directions are never used. The grid marks the pixels that make up the null
# space: three on the border, which are blank in every picture. Rank is strict, and one speck of ink
# there would raise it. Lesson 10 asks the softer question of how many dimensions matter.
#
# ## Things to try
#
# 1. Change the target to `"3 -1 5"`. Which row of the reduction shows that it is off the plane?
# 2. Write the matrix of a quarter turn by asking where each axis lands. Check it with `linear_map`.
# 3. Find the rank of `digits[:20]`. Why can it not be 61?
