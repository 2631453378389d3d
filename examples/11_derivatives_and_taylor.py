# %% [markdown]
# # 11. Derivatives and Taylor polynomials
#
# Look closely enough at a smooth curve, and it is a straight line. The derivative is that line's
# slope. To find it for x² at 3, take the slope to a point h further on, and see what is left as h
# shrinks.

# %%
import numpy as np

import chalkwork as cw
from chalkwork.calculus import derivative, secant, tangent, taylor

cw.show(secant("x^2", 3, "3 + h").explain())

# %% [markdown]
# The slope is h + 6, so it closes in on 6. Near 3, the curve and the line with that slope are hard to
# tell apart.

# %%
line = tangent("x^2", 3)
cw.show(line.summary())
line.plot()

# %% [markdown]
# A few rules save us from taking a limit each time. The one that learning machines lean on is the
# chain rule: when one function feeds another, a small change is scaled by each in turn, so the slopes
# multiply.

# %%
cw.show(derivative("ln(1 + x^2)").explain())

# %% [markdown]
# ## Better than a line
#
# The tangent shares the curve's value and slope. Make a polynomial share the second derivative too,
# then the third, and it follows the curve more closely near the point. That is a Taylor polynomial.
# The first derivative that we did not match limits how wrong it can be.

# %%
series = taylor("ln(1 + x)", order=3, radius="1/4")
cw.show(series.explain())
series.plot()

# %% [markdown]
# All that the polynomial knows was learnt at 0, and far from there it is no guide. Beyond x = 1,
# adding ever more terms makes this one worse.
#
# ## Why economists take logarithms
#
# The first term says that ln(1 + x) is nearly x. So when output grows by a small share x, its
# logarithm rises by about x, and growth rates that ought to be multiplied can simply be added. How
# safe is that? From 1959 to 2009, the output of the United States never moved by as much as 4% in a
# quarter.

# %%
growth = cw.examples.load("macrodata")["realgdp"].pct_change().dropna()
cw.show(cw.examples.credit("macrodata"))
cw.show(f"The largest change is {growth.abs().max():.2%}.")

cw.show(taylor("ln(1 + x)", order=1, radius="0.04").summary())
error = np.log(1 + growth) - growth
cw.show(f"The worst error of order 1 is {error.abs().max():.6f}.")
cw.show(f"The worst error of order 2 is {(error + growth**2 / 2).abs().max():.6f}.")

# %% [markdown]
# Without seeing the data, the bound promised an error under 0.00087. The worst of all the quarters is
# 0.00075. One more term cuts that to 0.00002.
#
# ## Things to try
#
# 1. Plot the polynomials of `"sin x"` of orders 3, 7 and 15. Is there a point beyond which they never
#    help?
# 2. Ask `cw.calculus.differentiability("|x|", 0)` to explain itself. What do you see on looking
#    closely at a corner?
# 3. Prices double, so x = 1. How wrong is it now to take x for ln(1 + x)?
