"""Clusters by merging the closest groups."""
