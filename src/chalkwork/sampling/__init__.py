"""Drawing from distributions that are known only through weights or a density."""

from chalkwork.sampling.resampling import resample

__all__ = ["resample"]
