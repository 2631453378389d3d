"""Tests of means, proportions, counts and ranks, and checks of what they assume."""
