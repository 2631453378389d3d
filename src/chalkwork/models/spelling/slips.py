"""The typist: which slips turn one word into another, and how likely they are."""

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
        chance = 1.0
        for slip in slips:
            chance *= self.error_rate / 4 / (self.alphabet if slip.picks_letter else 1)
        return chance * (1 - self.error_rate) ** letters_right(meant, slips)

    def likeliest(self, meant: str, typed: str) -> tuple[float, tuple[Slip, ...]] | None:
        ways = [(self.likelihood(meant, slips), slips) for slips in _ways(meant, typed, MOST_SLIPS)]
        return max(ways) if ways else None


def letters_right(meant: str, slips: Sequence[Slip]) -> int:
    return len(meant) - sum(len(slip.meant) for slip in slips)


def _ways(meant: str, typed: str, most: int) -> list[tuple[Slip, ...]]:
    """The ways to get ``typed`` with at most ``most`` slips, each made at the first letter that differs."""
    if meant == typed:
        return [()]
    same, shorter = 0, min(len(meant), len(typed))
    while same < shorter and meant[same] == typed[same]:
        same += 1
    meant, typed, ways = meant[same:], typed[same:], []
    spans = [(2, 2)] if same + 1 < shorter and meant[:2] == typed[1::-1] else []
    spans += [(1, 0), (0, 1), (1, 1)] if same < shorter else [(1, 0) if meant else (0, 1)]
    for a, b in spans:
        if meant[a:] == typed[b:]:  # One slip is always likelier than two.
            return [(Slip(meant[:a], typed[:b]),)]
    for a, b in spans if most > 1 else ():
        rest, after = meant[a:], typed[b:]
        # One more slip leaves at least one end of three or more letters alone.
        if abs(len(rest) - len(after)) < most and (
            most > 2 or len(rest) < 3 or rest[0] == after[0] or rest[-1] == after[-1]
        ):
            for others in _ways(rest, after, most - 1):
                ways.append((Slip(meant[:a], typed[:b]), *others))
    return ways


class Index:
    """Finds the few words that could be within `MOST_SLIPS` of a typed one.

    A typed letter that a word lacks took a slip that picks a letter. If the word is longer, it took drops.
    """

    def __init__(self, counts: Mapping[str, int], typist: Typist) -> None:
        self.words, self.chance = sorted(counts, key=len), typist.error_rate / 4
        self.counts, self.lengths = (np.array([*map(of, self.words)]) for of in (counts.get, len))
        self.lacking = ~np.array([*map(_letters, self.words)], dtype=np.uint64)
        self.picking = (self.chance / typist.alphabet) ** np.arange(MOST_SLIPS + 1)
        self._by_length: dict[int, tuple[slice, np.ndarray, np.ndarray]] = {}

    def _about(self, length: int) -> tuple[slice, np.ndarray, np.ndarray]:
        """The words of about this length; and after their drops, the slips left and count × likelihood."""
        if length not in self._by_length:
            some = slice(*self.lengths.searchsorted([length - MOST_SLIPS, length + MOST_SLIPS + 1]).tolist())
            drops = (self.lengths[some] - length).clip(0).astype(np.uint8)
            self._by_length[length] = some, MOST_SLIPS - drops, self.counts[some] * self.chance**drops
        return self._by_length[length]

    def near(self, typed: str) -> Iterator[tuple[str, float]]:
        """Each with a bound on its count × likelihood, highest first."""
        some, spare, weights = self._about(len(typed))
        picks = np.bitwise_count(self.lacking[some] & _letters(typed))
        places = (picks <= spare).nonzero()[0]
        bounds = weights[places] * self.picking.take(picks[places])
        for at in bounds.argsort()[::-1]:
            yield self.words[some.start + places.item(at)], bounds.item(at)


def _letters(word: str) -> int:
    """A bit for each letter that occurs, and another if it occurs again."""
    bits = 0
    for letter in word:
        bit = 1 << ord(letter) % 32
        bits |= bit << 32 if bits & bit else bit
    return bits
