"""The commands for kalman."""
