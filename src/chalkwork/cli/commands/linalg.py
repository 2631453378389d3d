"""`chalkwork linalg`."""
