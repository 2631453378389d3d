# %% [markdown]
# # 12. Gradients and Hessians
#
# On a hillside, the slope depends on which way you face. Yet two numbers settle it for every
# direction: the slope along x, and the slope along y. Together they make a vector, the gradient,
# which points the steepest way up.

# %%
import chalkwork as cw
from chalkwork.calculus import critical_points, directional_derivative, gradient, hessian

uphill = gradient("x^2 + 3y^2", at="1, 1")
cw.show(uphill.explain())
uphill.plot()

# %% [markdown]
# The slope in any other direction is the gradient's shadow on it. Face at right angles to (2, 6), say
# along (3, −1), and the ground is level. That is why the gradient crosses the contours squarely.

# %%
cw.show(directional_derivative("x^2 + 3y^2", "1, 1", "3, -1").summary())

# %% [markdown]
# ## Level ground
#
# Where the gradient is 0, we may be in a hollow, on a summit or on a pass between hills. To tell
# which, we need the curvature, and the Hessian holds it: the matrix of second derivatives. Its
# eigenvalues are the curvatures along its eigenvectors. All positive means a minimum, and mixed signs
# mean a saddle.

# %%
level = critical_points("x^3 - 3x + y^2")
cw.show(level.explain())
level.plot()

# %% [markdown]
# ## The landscape of a model's error
#
# In machine learning, the position is a model's weights and the height is its error. Predict a
# penguin's mass as a times its flipper length plus b times its bill length, with all three in
# standard units. Multiply out the mean squared error, and the data comes down to three correlations,
# which we round to two places.

# %%
r = cw.examples.load("penguins").filter(regex="_mm|_g").corr().round(2)
cw.show(cw.examples.credit("penguins"))

flipper = r.loc["flipper_length_mm", "body_mass_g"]
bill = r.loc["bill_length_mm", "body_mass_g"]
shared = r.loc["flipper_length_mm", "bill_length_mm"]
error = f"1 + a^2 + b^2 - 2({flipper}a + {bill}b - {shared}a b)"
cw.show(error)

best = critical_points(error)
cw.show(best.explain())
cw.show({name: round(float(weight), 2) for name, weight in best.points[0].point.items()})
best.plot()

# %% [markdown]
# There is one level point, and it is a minimum, with a = 0.84 and b = 0.05. Bill length has a
# correlation of 0.6 with mass, but it adds almost nothing once we know the flipper.
#
# The contours are tilted ovals, and the Hessian says why. Raising both weights together meets a
# curvature of 3.32. Trading one for the other meets only 0.68, because the two lengths carry much the
# same news. Such valleys are what make lesson 14's descent slow.

# %%
cw.show(cw.linalg.eig(hessian(error).expression).summary())

# %% [markdown]
# ## Things to try
#
# 1. At (1, 1) on the first hill, find the slope along `"1, 3"`. Compare it with the gradient's
#    length.
# 2. Classify the level points of `"x^4 + y^4"` and `"x^4 - y^4"`. Why is the Hessian no help?
# 3. Set `shared` to 0.99 and `bill` to 0.85, as if the lengths were near copies. What becomes of the
#    valley?
