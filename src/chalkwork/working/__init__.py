"""The record of working, and its renderers, which know steps and nothing about topics."""
