"""`chalkwork calculus`."""
