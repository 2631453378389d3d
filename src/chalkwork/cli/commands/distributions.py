"""The commands for distributions."""
