"""Distances between rows, in linear memory."""
