"""A distribution given by its table."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import entr

from chalkwork.distributions.base import Distribution, distribution, refuse_size
from chalkwork.distributions.tails import KnownTail, Tail
from chalkwork.distributions.univariate import Discrete, Univariate, as_shares
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_matrix
from chalkwork.io.exact import as_fractions
from chalkwork.io.labels import Label, as_labels, by_label, in_order, label_array, label_codes
from chalkwork.language import _
from chalkwork.working.cells import first_few


def take_symbols(table: Distribution, name: str, read: Callable[[], np.ndarray]) -> None:
    """Set the parameter ``name`` and ``symbols``, from a dict or from a list beside them."""
    given, symbols = by_label(getattr(table, name)), list(vars(table)["symbols"])
    if isinstance(given, Mapping):
        given, symbols = in_order(given, name, symbols or list(given)), symbols or list(given)
    table._set(name, given)
    size = len(read())
    if symbols:
        refuse_size(np.empty(len(symbols)), "symbols", [size])
    table._set("symbols", tuple(as_labels(symbols, "symbols")))


@distribution
class Categorical(Discrete):
    """From ``{symbol: probability}``, or a list for the symbols 0, 1, 2 and so on.

    Wherever order or size matters, a symbol that is text counts as its place in ``symbols``.
    """

    probabilities: Any
    symbols: Sequence[Label] = ()

    title, letters = _("categorical"), ("p",)
    story = _("One of several outcomes, each with its own probability.")

    def __post_init__(self) -> None:
        take_symbols(self, "probabilities", self._probabilities)
        self._set("symbols", self.symbols or tuple(range(len(self.probabilities))))

    @cached_property
    def _labels(self) -> np.ndarray:
        return label_array(self.symbols)

    @cached_property
    def values(self) -> np.ndarray:
        """The number that each symbol counts as."""
        return np.arange(len(self.symbols)) if self._labels.dtype == object else self._labels * 1

    @property
    def exact_values(self) -> np.ndarray:
        return as_fractions(self.values, "symbols")

    def _exact_moments(self) -> list[Any]:
        values, shares = self.exact_values, self.exact["probabilities"]
        return [shares @ values, shares @ (values - shares @ values) ** 2]

    @cached_property
    def _order(self) -> np.ndarray:
        return self.values.argsort()

    @cached_property
    def support(self) -> tuple[Any, Any]:
        return self.values.min().item(), self.values.max().item()

    @cached_property
    def mean(self) -> Any:
        return self.probabilities @ self.values

    @cached_property
    def variance(self) -> Any:
        return self.probabilities @ (self.values - self.mean) ** 2

    @property
    def mode(self) -> Label:
        return self.symbols[self.probabilities.argmax()]

    @property
    def entropy(self) -> float:
        return float(entr(self.probabilities).sum())

    @cached_property
    def _logs(self) -> dict[Label, Any]:
        with np.errstate(divide="ignore"):
            return dict(zip(self.symbols, np.log(self.probabilities), strict=True))

    def _places(self, x: Any) -> np.ndarray:
        """Each cell's place in ``symbols``: -1 for a stranger, and NaN for a gap."""
        cells = np.asarray(x, dtype=None if isinstance(x, np.ndarray) else object)
        if not cells.size:
            return np.empty(cells.shape)
        column = as_matrix(cells.ravel(), labels=True, name="x").cells[:, 0]
        return label_codes(column, self.symbols)[0].reshape(cells.shape)

    def log_prob(self, x: Any) -> Any:
        if isinstance(x, str | int):
            return self._logs.get(x, np.float64(-math.inf))
        places = np.nan_to_num(self._places(x), copy=False, nan=-2).astype(np.intp)
        return np.array([*self._logs.values(), 0.0, -np.inf])[places]

    _log_density = log_prob

    def _stranger(self, name: str) -> InputError:
        symbols = first_few(self.symbols)
        return InputError(_("{name} must be among the symbols: {symbols}.", name=name, symbols=symbols))

    def _each(self, function: Callable[[np.ndarray], np.ndarray], x: Any) -> Any:
        is_named = self._labels.dtype == object and np.asarray(x).dtype.kind not in "fiu"
        if is_named and ((x := self._places(x)) < 0).any():
            raise self._stranger("x")
        return Univariate._each(self, function, x)

    def _tails(self, x: np.ndarray, upper: bool) -> np.ndarray:
        return np.where(np.isnan(x), np.nan, self._tail(x, upper).value())

    def _log_tails(self, x: np.ndarray, upper: bool) -> np.ndarray:
        return np.log(self._tails(x, upper))

    def _tail(self, x: Any, upper: bool) -> Tail:
        ordered = self.probabilities[self._order]
        sums = np.append(0.0, (ordered[::-1] if upper else ordered).cumsum())
        sums[sums == sums[-1]] = 1.0
        return KnownTail((sums[::-1] if upper else sums)[self.values[self._order].searchsorted(x, "right")])

    def _quantile(self, q: np.ndarray) -> np.ndarray:
        """The place in ``symbols``."""
        possible = self._order[self.probabilities[self._order] > 0]
        return possible[self.probabilities[possible].cumsum()[:-1].searchsorted(q * (1 - 1e-14))]

    def quantile(self, q: Any) -> Any:
        shares, inner = as_shares(q)
        found = self._labels[self._quantile(shares)]
        return found if inner or not np.isnan(shares).any() else np.where(np.isnan(shares), np.nan, found)[()]

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return self._labels[rng.choice(len(self.symbols), n, p=self.probabilities)]
