"""The test of linear separability."""
