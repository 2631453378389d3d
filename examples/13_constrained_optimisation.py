# %% [markdown]
# # 13. Optimisation in one variable, and under a constraint
#
# You have 20 metres of fence for three sides of a pen, with a wall as the fourth. If the pen is x
# deep, it is 20 − 2x wide. Which x gives the most room? At the top of a smooth curve the slope is 0,
# so we look there.

# %%
import chalkwork as cw
from chalkwork.optimize import lagrange, minimize

pen = cw.calculus.critical_points("x(20 - 2x)")
cw.show(pen.explain())
pen.plot()

# %% [markdown]
# ## Keep the constraint
#
# We got rid of the width by solving for it, which is not always possible. Lagrange's way keeps both
# variables. Walk along the line 2x + y = 20. While you are crossing contours of the area, one way or
# the other gains. At the best point the line just touches a contour, so the two gradients are
# parallel, and λ is their ratio.

# %%
fenced = lagrange("x y", "2x + y = 20")
cw.show(fenced.explain())
fenced.plot()

# %% [markdown]
# It is the same pen, 5 by 10, and we have learnt something more. The multiplier is the price of the
# constraint: with λ = 5, one more metre of fence is worth about 5 square metres.
#
# ## When there is no slope to solve
#
# Which one number best stands for a century of the Nile's flow? Let the cost of a guess be its mean
# distance from the readings. That curve has a corner at every reading. But it has just one valley,
# and so we can trap the bottom: compare two inner points, and drop the part beyond the higher.

# %%
flow = cw.examples.load("nile")["volume"]
cw.show(cw.examples.credit("nile"))

typical = minimize(lambda guess: (flow - guess).abs().mean(), (400, 1400), method="golden")
cw.show(typical.explain())
cw.show(f"The middle two readings: {sorted(flow)[49:51]}")
typical.plot()

# %% [markdown]
# The search ends between the middle two readings, 890 and 897: it has found a median. Anywhere else,
# more readings lie on one side than on the other, and a move towards them lowers the cost.
#
# Square the distances, and far readings pull harder. The best guess becomes the mean, 919.35. What
# counts as best depends on the cost that you choose.

# %%
cw.show(minimize(lambda guess: ((flow - guess) ** 2).mean(), (400, 1400), method="golden").summary())
cw.show(f"The mean is {flow.mean():g}.")

# %% [markdown]
# ## Things to try
#
# 1. Allow 21 metres of fence. How near is the gain to what λ foretold?
# 2. Add the constraint `y <= 8`, and then `y <= 12` in its place. Why is the second one's multiplier
#    0?
# 3. Find the extremes of `"2x^2 + 2x y + 2y^2"` on `"x^2 + y^2 = 1"`. Where in lesson 9 did you see
#    those multipliers?
