"""Tables as people save them: reading, choosing columns, and writing."""
