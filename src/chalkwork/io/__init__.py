"""Input and output: arrays, labels, tables and saved models."""
