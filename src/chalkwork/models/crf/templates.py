"""The built-in features of words and of characters. Saved models rely on these exact names and values."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

_REPEATS = re.compile(r"(.)\1+")
_SHAPES = {"Lu": "X", "Ll": "x", "Lo": "c", "Nd": "d", "Mn": "", "Mc": ""}
_BEFORE, _AFTER = "<s>", "</s>"


@lru_cache(maxsize=1 << 16)
def _own(token: str) -> dict[str, Any]:
    """What a token shows without its neighbours. Full-width letters and digits count as the usual ones."""
    token = unicodedata.normalize("NFKC", token)
    word = token.lower()
    shape = "".join(
        "n" if c.isnumeric() and not c.isdigit() else _SHAPES.get(unicodedata.category(c), c) for c in token
    )
    return {
        "bias": 1.0,
        "word": word,
        "shape": _REPEATS.sub(r"\1", shape),
        "length": str(min(len(word), 6)),
        **{f"prefix{size}": word[:size] for size in (1, 2, 3) if size == 1 or size < len(word)},
        **{f"suffix{size}": word[-size:] for size in (1, 2, 3, 4) if size == 1 or size < len(word)},
    }


def _padded(own: list[dict[str, Any]], key: str) -> list[str]:
    return [_BEFORE, _BEFORE, *(features.get(key) or features["word"] for features in own), _AFTER, _AFTER]


def word_features(words: Sequence[str]) -> list[dict[str, Any]]:
    """A dict for each word of a sentence: its spelling, its shape, its ends and its neighbours."""
    own = list(map(_own, words))
    word, shape, ending = (_padded(own, key) for key in ("word", "shape", "suffix2"))
    return [
        {
            **features,
            "word-2": word[t - 2],
            "word-1": word[t - 1],
            "word+1": word[t + 1],
            "word+2": word[t + 2],
            "shapes-1": f"{shape[t - 1]} {shape[t]}",
            "shapes+1": f"{shape[t]} {shape[t + 1]}",
            "suffix-1": ending[t - 1],
            "suffix+1": ending[t + 1],
        }
        for t, features in enumerate(own, 2)
    ]


def character_features(characters: Sequence[str]) -> list[dict[str, Any]]:
    """A dict for each character: those within two places, their pairs, and what kinds they are."""
    own = list(map(_own, characters))
    text, shape = _padded(own, "word"), _padded(own, "shape")
    return [
        {
            "bias": 1.0,
            "char-2": text[t - 2],
            "char-1": text[t - 1],
            "char": text[t],
            "char+1": text[t + 1],
            "char+2": text[t + 2],
            "pair-2": text[t - 2] + text[t - 1],
            "pair-1": text[t - 1] + text[t],
            "pair+1": text[t] + text[t + 1],
            "pair+2": text[t + 1] + text[t + 2],
            "around": text[t - 1] + text[t + 1],
            "shapes": shape[t - 1] + shape[t] + shape[t + 1],
            "doubled": text[t - 1] == text[t],
        }
        for t in range(2, len(own) + 2)
    ]


TEMPLATES = {"words": word_features, "characters": character_features}
