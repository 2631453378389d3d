# %% [markdown]
# # 6. Hidden Markov models
#
# Now the chain is out of sight, and we see only clues to it. From a room with no window, you note
# each day whether the post arrives wet or dry. It is wet on 9 rainy days in 10, and on 2 sunny days
# in 10, when the sprinklers catch it. You see wet, dry, wet. What was the weather?
#
# Three days have 8 possible histories, and each further day doubles them. The way out is that the
# future depends only on the present state, so all the histories that reach a state can be merged. Add
# them, and you have the forward algorithm. Keep the best, and you have Viterbi's.

# %%
import chalkwork as cw

weather = cw.HMM.from_parameters(
    start={"rain": 0.6, "sun": 0.4},
    transition={"rain": {"rain": 0.7, "sun": 0.3}, "sun": {"rain": 0.4, "sun": 0.6}},
    emissions={"rain": {"wet": 0.9, "dry": 0.1}, "sun": {"wet": 0.2, "dry": 0.8}},
)
cw.show(weather.explain(["wet", "dry", "wet"]))

# %% [markdown]
# Look at day 2 in the last table. On the day itself, the dry post left rain a chance of 0.20. After
# the next day's wet post that rises to 0.26, because weather tends to last. The first figure is
# called filtered, and the second smoothed.
#
# ## When did the Nile change?
#
# With real data nobody hands us the tables. The fit guesses them, works out which state each year was
# probably in, estimates the tables again from that, and repeats. We give it a century of the Nile's
# yearly flow, and tell it only that there are two states.

# %%
nile = cw.examples.load("nile")
cw.show(cw.examples.credit("nile"))

flow = nile[["volume"]]
river = cw.HMM(2, random_state=0).fit(flow)
cw.show(river.summary())
river.plot(flow, time=nile["year"])

# %% [markdown]
# It finds a high state with a mean of 1097 and a low one with a mean of 851, and a single move from
# one to the other. Some later years are high, but luck explains them better than more changes of
# state would.
#
# When could anyone have known? Here is the probability of the low state in the years round the
# change.

# %%
low = nile.assign(filtered=river.filter(flow)[:, 0], smoothed=river.smooth(flow)[:, 0])
cw.show(low.set_index("year").loc[1896:1902].round(2))

# %% [markdown]
# With hindsight, 1899 was in the low state with probability 0.95. From the flows up to that year it
# was only 0.43, as one poor year proves little. To judge a forecast, use the filter: the smoother has
# seen the future. Even the filter is flattered here, since its tables were fitted to the whole
# century.
#
# ## Things to try
#
# 1. Make the weather stickier, with 0.95 for staying as it is. Does the likeliest path still have a
#    sunny day?
# 2. Put `None` in place of `"dry"`, for a day with no post. What is believed about that day?
# 3. Fit three states to the Nile, and compare `bic(flow)`, where lower is better. Is the third worth
#    having?
