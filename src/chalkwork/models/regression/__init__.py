"""Linear regression as an estimator."""
