"""Linear-chain conditional random fields."""

from chalkwork.models.crf.corpus import read_tagged
from chalkwork.models.crf.templates import character_features, word_features

__all__ = ["character_features", "read_tagged", "word_features"]
