"""Clustering without a probability model."""
