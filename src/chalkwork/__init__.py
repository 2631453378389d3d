"""The mathematics of machine learning, with the working shown."""

import lazy_loader

__version__ = "0.3.1"

# Each name in __init__.pyi loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
