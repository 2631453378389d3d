"""The commands for information."""
