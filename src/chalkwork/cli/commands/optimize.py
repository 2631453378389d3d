"""`chalkwork optimize`."""
