"""The sweep's cases, a file to a topic."""
