"""The commands for bayesnet."""
