"""A Bayesian spelling corrector."""
