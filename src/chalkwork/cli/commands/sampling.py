"""The commands for sampling."""
