"""Linear models: the design matrix, least squares, analysis of variance and regression."""
