"""Where the kernels keep what they know.

The state is ``mean + Σ δⱼ wide[j] + e``. The error ``e`` has covariance ``cov``. Each δ is a part of the
start that no reading has met yet: it has variance 1, or no bound when the start is diffuse. Keeping those
parts out of ``cov`` is what makes a diffuse start exact, and a huge one harmless.
"""

# What is left of a sum, as a share of its terms, below which it is rounding and is taken as 0.
CANCELLED = 1e-11

# The matrices of a sequence's belief. ORIGIN[j] is WIDE[j] as it was at the start. Once a reading has met
# δⱼ, it is FACTS[j, BASE] plus a share of that reading's error: LINK[j] on e and SHARE on the noise. REACH
# is the greatest size that each mean has had, by which its rounding is judged, and PEAK the greatest early
# variance of each state.
MEAN, COV, WIDE, ORIGIN, LINK, REACH, PEAK, FACTS = range(8)
ROW, SENSOR, BASE, SHARE, PRIOR, LEAD = range(6)
# A sequence's tally. STRAIN is the most that an early reading's variance was the remainder of larger terms.
LOG_LIKELIHOOD, TERMS, PENDING, STEPS, STRAIN = range(5)
# The sums that make up the score. Each covariance has a sum of squared pulls, and then their expectation.
MOVE_NOISE, READING_NOISE, START_NOISE, TRANSITION, OBSERVATION, CONTROL, START = 0, 2, 4, 6, 7, 8, 9
N_SUMS, N_MATRICES, N_VECTORS = 10, 14, 12
