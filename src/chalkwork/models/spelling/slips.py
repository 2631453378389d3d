"""The typist: which slips turn one word into another, and how likely they are."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

MOST_SLIPS = 2


class Slip(NamedTuple):
    """Letters that were meant, and those typed in their place. Either may be empty."""

    meant: str
    typed: str

    @property
    def picks_letter(self) -> bool:
        """Whether a letter was added or replaced, so that one of the whole alphabet had to be hit."""
        return len(self.typed) == 1


class Typist(NamedTuple):
    """Slips at each letter with chance ``error_rate``; the four kinds of slip are equally likely."""

    error_rate: float
    alphabet: int

    def likelihood(self, meant: str, slips: Sequence[Slip]) -> float:
        chances = (self.error_rate / 4 / (self.alphabet if slip.picks_letter else 1) for slip in slips)
        return math.prod(chances) * (1 - self.error_rate) ** letters_right(meant, slips)

    def likeliest(self, meant: str, typed: str) -> tuple[float, tuple[Slip, ...]] | None:
        ways = [(self.likelihood(meant, slips), slips) for slips in _ways(meant, typed, MOST_SLIPS)]
        return max(ways) if ways else None


def letters_right(meant: str, slips: Sequence[Slip]) -> int:
    return len(meant) - sum(len(slip.meant) for slip in slips)


def _ways(meant: str, typed: str, most: int) -> Iterator[tuple[Slip, ...]]:
    """The ways to get ``typed`` with at most ``most`` slips, each made at the first letter that differs."""
    if meant == typed:
        yield ()
        return
    same = 0
    while meant[same : same + 1] == typed[same : same + 1]:
        same += 1
    meant, typed = meant[same:], typed[same:]
    for a, b in (1, 0), (0, 1), (1, 1), (2, 2):
        if a > len(meant) or b > len(typed) or (a == 2 and meant[:2] != typed[1::-1]):
            continue
        rest, after = meant[a:], typed[b:]
        # One more slip leaves at least one end of three or more letters alone.
        if rest == after or (
            most > 1
            and abs(len(rest) - len(after)) < most
            and (most > 2 or len(rest) < 3 or rest[0] == after[0] or rest[-1] == after[-1])
        ):
            yield from ((Slip(meant[:a], typed[:b]), *others) for others in _ways(rest, after, most - 1))


class Index:
    """Finds the few words that could be within `MOST_SLIPS` of a typed one."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        self.words = sorted(counts, key=len)
        self.counts, self.lengths = (np.array([*map(of, self.words)]) for of in (counts.get, len))
        self.letters = np.array([*map(_letters, self.words)], dtype=np.uint64)

    def near(self, typed: str, chance: float) -> Iterator[tuple[str, float]]:
        """Each with a bound on its count × likelihood, highest first. No slip has a greater ``chance``."""
        # A slip takes away at most one letter, and brings at most one.
        start, stop = self.lengths.searchsorted([len(typed) - MOST_SLIPS, len(typed) + MOST_SLIPS + 1])
        theirs, own = self.letters[start:stop], np.uint64(_letters(typed))
        changed = np.maximum(np.bitwise_count(theirs & ~own), np.bitwise_count(own & ~theirs))
        places = np.flatnonzero(changed <= MOST_SLIPS) + start
        least = np.maximum(changed[places - start], abs(self.lengths[places] - len(typed)))
        order = np.argsort(-(bounds := self.counts[places] * chance**least))
        return zip(map(self.words.__getitem__, places[order].tolist()), bounds[order].tolist(), strict=True)


def _letters(word: str) -> int:
    """A bit for each letter that occurs, and another if it occurs again."""
    bits = 0
    for letter in word:
        bit = 1 << ord(letter) % 32
        bits |= bit << 32 if bits & bit else bit
    return bits
