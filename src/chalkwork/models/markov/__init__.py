"""Markov chains whose states are seen."""
