"""Models that are fitted to data, as scikit-learn estimators."""
