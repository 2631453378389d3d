"""Least values and roots."""
