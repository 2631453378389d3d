"""The commands for probability."""
