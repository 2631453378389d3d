"""Describing data, tests, correlation, analysis of variance and regression."""

import lazy_loader

# Each name in __init__.pyi loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
