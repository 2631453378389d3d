"""Every public call and command, on a small input, a large one and ten times that.

Each file in `topics` has `CASES`, and `measure` times them.
"""
