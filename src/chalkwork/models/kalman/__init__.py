"""Linear Gaussian state-space models: the Kalman filter, its smoother and its fit."""
