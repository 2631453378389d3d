"""The commands for estimation."""
