"""The commands for crf."""
