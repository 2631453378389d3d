"""Values as the decimals that were written: in binary, 10000000.3 − 10000000.1 has only eight good digits."""

import math

import numpy as np


def decimal_unit(low: float, high: float, shared: float = 50) -> float:
    """What would make 15-digit decimals whole; or 1, unless their size is ``shared`` times their range."""
    size = max(-low, high)
    if not (1e14 > size > shared * (high - low) and size > 1e-8):
        return 1.0
    return 10.0 ** (14 - math.floor(math.log10(size)))


def not_decimal(values: np.ndarray, unit: float) -> bool:
    """Whether ``unit`` leaves some value short of whole. Gaps are passed over."""
    some = values[:20], values
    return unit > 1 and any((np.abs(np.rint(part * unit) / unit - part) > 0).any() for part in some)
