"""Typed mathematics: reading it, showing it, and working on it within a time limit."""
