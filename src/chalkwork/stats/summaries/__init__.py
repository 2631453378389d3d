"""Describing columns, and where their values are missing."""
