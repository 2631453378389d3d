"""The commands for markov."""
