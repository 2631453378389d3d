# %% [markdown]
# # 8. Projection and least squares
#
# Which point of a line is nearest to a point off it? Slide along the line. While the error leans
# forward or back, you can shorten it by sliding further. At the nearest point it stands at a right
# angle to the line, and that one fact is all of least squares.

# %%
import numpy as np

import chalkwork as cw
from chalkwork.linalg import dot, least_squares, project

shadow = project("2 6", "2 1")
cw.show(shadow.explain())
shadow.plot()

# %% [markdown]
# ## Three points, and no line through them
#
# We want a line with heights 1, 2 and 4 at the places 0, 1 and 2. That is three equations for two
# unknowns, the intercept and the slope, and there is no solution.
#
# Think of the three heights as one vector b. The heights that a line can have are the combinations of
# two columns, (1, 1, 1) and (0, 1, 2), and those fill a plane. Since b is off the plane, we settle
# for its projection.

# %%
line = least_squares("1 0; 1 1; 1 2", "1 2 4")
cw.show(line.explain())
line.plot()

# %% [markdown]
# The best line is 5/6 + 3/2 x. Its errors are at right angles to both columns. For the column of
# ones, that says that they add up to 0. For the other, it says that no trend is left in them.

# %%
cw.show(dot(line.residual, "1 1 1").summary())
cw.show(dot(line.residual, "0 1 2").summary())

# %% [markdown]
# ## Weighing a penguin with a ruler
#
# With 342 penguins, b has 342 entries, and we can no longer draw it. But the columns still span a
# plane, and the nearest point of it is found in the same way.

# %%
penguins = cw.examples.load("penguins").dropna(subset="body_mass_g")
cw.show(cw.examples.credit("penguins"))

A = np.column_stack([np.ones(len(penguins)), penguins["flipper_length_mm"]])
cw.show(least_squares(A, penguins["body_mass_g"]).explain())

# %% [markdown]
# Each further millimetre of flipper goes with about 50 g more penguin. The intercept is negative,
# which is a warning: the line describes birds like these, and not one with no flippers.
#
# Regression is this same projection, with an account of the noise. Because of the right angle,
# Pythagoras splits the variation in mass into a part along the plane and a part off it. R² is the
# share along it, here 0.76.

# %%
fit = cw.stats.regress(penguins, "body_mass_g", ["flipper_length_mm"])
cw.show(fit.summary())
fit.plot()

# %% [markdown]
# ## Things to try
#
# 1. Give the three points a column for x², with `"1 0 0; 1 1 1; 1 2 4"`. Why is the error now 0?
# 2. Change the height 4 to 40. How far does one wild point pull the line?
# 3. Add `"sex"` and `"species"` to the predictors. What happens to R², and to the slope?
