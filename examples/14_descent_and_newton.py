# %% [markdown]
# # 14. Gradient descent and Newton's method
#
# Most minima cannot be solved for, so we walk to them: find the gradient, take a step against it, and
# repeat. The only choice is the rate, which sets the size of a step. Try it in a valley that is ten
# times as curved across as along.

# %%
import numpy as np

import chalkwork as cw
from chalkwork.optimize import compare, minimize

valley = "x^2 + 10y^2"
walk = minimize(valley, [10, 1], method="gradient", rate=0.09)
cw.show(walk.explain())
walk.plot()

# %% [markdown]
# The first step takes x from 10 to 8.2 and y from 1 to −0.8, and every later one repeats those
# ratios. So the path creeps along the valley while it bounces from wall to wall. A higher rate would
# help x, but at 0.11 every bounce is higher than the last. The steepest direction limits the rate,
# and the flattest then sets the pace.

# %%
cw.show(minimize(valley, [10, 1], method="gradient", rate=0.11).summary())

# %% [markdown]
# ## Use the curvature
#
# Newton's method gives each direction its own rate, by dividing by the Hessian. In effect it fits a
# bowl to the ground underfoot, and jumps to the bottom. This valley is exactly such a bowl, so one
# step is enough.

# %%
cw.show(minimize(valley, [10, 1], method="newton").explain())

# %% [markdown]
# ## Training a classifier
#
# Can a penguin's mass tell us its sex? Let the log-odds of a male be an intercept plus a slope times
# the mass in kilograms. The loss is the mean surprise at the true answers, and no formula gives its
# minimum.

# %%
penguins = cw.examples.load("penguins").dropna()
cw.show(cw.examples.credit("penguins"))
sign = np.where(penguins["sex"] == "male", 1, -1)
mass = penguins["body_mass_g"].to_numpy() / 1000


def loss(weights: np.ndarray, x: np.ndarray) -> float:
    return np.log(1 + np.exp(-sign * (weights[0] + weights[1] * x))).mean()


start = {"intercept": 0, "slope": 0}
race = compare(lambda weights: loss(weights, mass), start, ["gradient", "newton"])
cw.show(race.summary())
race.plot()

# %% [markdown]
# Newton's method needs a handful of steps. Plain descent has not arrived after 500, and finishes only
# with help from the Hessian. Every mass is far from 0, so raising the slope does nearly the same as
# raising the intercept, and that makes a long, thin valley.
#
# Measure the masses from their mean, and the valley opens out. (Mind the picture's scales: its
# intercept axis is much magnified.) Descent now arrives in a few dozen steps, at the same slope of
# 1.24. Large models cannot afford a Hessian, which is why their inputs are centred and scaled.

# %%
centred = compare(lambda weights: loss(weights, mass - mass.mean()), start, ["gradient", "newton"])
cw.show(centred.summary())
centred.plot()

# %% [markdown]
# ## Things to try
#
# 1. Set the rate to exactly 0.1, and then to 0.05. Say what y will do before you run it.
# 2. Race the methods on the curved valley `"(1 - x)^2 + 100(y - x^2)^2"`, from `[-1.2, 1]`.
# 3. Measure the centred masses in tens of grams. Which method minds the change of units?
