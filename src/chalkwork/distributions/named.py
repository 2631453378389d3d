"""Single distributions, as users write and read them. The mathematics lives in the families."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, as_generator, as_matrix, as_numbers, as_probabilities
from chalkwork.io.labels import Label, as_labels, by_label
from chalkwork.language import _

if TYPE_CHECKING:
    from chalkwork.distributions.families import Components, Family


class Distribution:
    """``mean`` and ``variance`` are numbers, or for several columns arrays."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self._fields().items())
        return f"{type(self).__name__}({arguments})"

    def _fields(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return {
            name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in values.items()
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash(repr(self))

    def _set(self, name: str, value: Any) -> None:
        if isinstance(value, np.ndarray):
            value.flags.writeable = False
        object.__setattr__(self, name, value)

    def _number(
        self, name: str, *, above: float = -np.inf, least: float = -np.inf, most: float = np.inf
    ) -> None:
        value = float(as_numbers(getattr(self, name), name, 0))
        if value <= above or not least <= value <= most:
            allowed = (
                f"> {above:g}"
                if above > -np.inf
                else f"≥ {least:g}"
                if most == np.inf
                else f"{least:g} … {most:g}"
            )
            raise InputError(
                _("{name} must be {allowed}, not {value}.", name=name, allowed=allowed, value=value)
            )
        self._set(name, value)

    @cached_property
    def _stacked(self) -> tuple["Family", "Components"]:
        from chalkwork.distributions.stacking import stack

        return stack([self])

    def _shaped(self, rows: np.ndarray) -> Any:
        return rows if isinstance(self, MultivariateNormal | Independent) else rows[..., 0]

    @property
    def variance(self) -> Any:
        family, components = self._stacked
        return self._shaped(family.variances(components)[0].copy())[()]

    @property
    def sd(self) -> Any:
        return np.sqrt(self.variance)

    def log_prob(self, x: Any) -> Any:
        """The log density, or log probability, of a value or of each in an array. NaN is marginalised."""
        from chalkwork.engine.chunks import even_bounds, gather, rows_per_chunk

        family, components = self._stacked
        labels = family.name == "categorical"
        points = np.asarray(x, dtype=object if labels else None)
        if not isinstance(self, MultivariateNormal | Independent):
            points = points[..., None]
        if points.shape[-1:] != (family.d,):
            raise InputError(_("Each point must have {count} values.", count=family.d))
        if points.size == 0:
            return np.empty(points.shape[:-1])
        cells = as_matrix(points.reshape(-1, family.d), labels=labels).cells
        outside = family.outside(cells) if labels else family.outside(cells.astype(float)) | np.isinf(cells)
        cells = np.where(outside, np.nan, cells)
        chunks = family.chunks(cells, None, even_bounds(0, len(cells), rows_per_chunk(family.d, 1)))
        logs = gather(lambda chunk: family.log_density(components, chunk)[0], chunks, np.empty(len(cells)))
        return np.where(outside.any(axis=1), -np.inf, logs).reshape(points.shape[:-1])[()]

    def sample(self, n: int, rng: Any = None) -> np.ndarray:
        family, components = self._stacked
        which = np.zeros(as_count(n, "n", 0), dtype=np.intp)
        return self._shaped(family.decode(family.sample(components, which, as_generator(rng))))

    def to_dict(self) -> dict[str, Any]:
        values = self._fields()
        if isinstance(self, Independent):
            values["parts"] = [part.to_dict() for part in self.parts]
        return {"distribution": type(self).__name__, **values}


@dataclass(frozen=True, eq=False, repr=False)
class Normal(Distribution):
    mean: float = 0.0
    sd: float = 1.0

    def __post_init__(self) -> None:
        self._number("mean")
        self._number("sd", least=1e-139, most=1e150)

    @property
    def cov(self) -> np.ndarray:
        return np.array([[self.variance]])


@dataclass(frozen=True, eq=False, repr=False)
class MultivariateNormal(Distribution):
    mean: np.ndarray
    cov: np.ndarray

    def __post_init__(self) -> None:
        mean, cov = as_numbers(self.mean, "mean", 1), as_numbers(self.cov, "cov", 2)
        if cov.shape != (len(mean), len(mean)):
            raise InputError(_("cov must be {size} by {size}, to match the mean.", size=len(mean)))
        # Judged as a correlation matrix, so that the units do not matter.
        positive = (cov.diagonal() > 0).all()
        correlation = (
            cov / np.sqrt(cov.diagonal()) / np.sqrt(cov.diagonal())[:, None] if positive else 0 * cov
        )
        if np.abs(correlation - correlation.T).max() > 1e-8:
            raise InputError(_("cov must be symmetric."))
        if np.linalg.eigvalsh(correlation)[0] <= 1e-14:
            raise InputError(_("cov must be positive definite: every direction needs a variance above 0."))
        self._set("mean", mean)
        self._set("cov", (cov + cov.T) / 2)


class _Derived(Distribution):
    """A distribution whose mean is not one of its parameters."""

    @property
    def mean(self) -> Any:
        family, components = self._stacked
        return self._shaped(family.means(components)[0].copy())[()]


@dataclass(frozen=True, eq=False, repr=False)
class Poisson(_Derived):
    rate: float

    def __post_init__(self) -> None:
        self._number("rate", least=0)


@dataclass(frozen=True, eq=False, repr=False)
class Bernoulli(_Derived):
    p: float

    def __post_init__(self) -> None:
        self._number("p", least=0, most=1)


@dataclass(frozen=True, eq=False, repr=False)
class Exponential(_Derived):
    rate: float

    def __post_init__(self) -> None:
        self._number("rate", above=0)


@dataclass(frozen=True, eq=False, repr=False)
class Gamma(_Derived):
    shape: float
    rate: float

    def __post_init__(self) -> None:
        self._number("shape", above=0)
        self._number("rate", above=0)


@dataclass(frozen=True, eq=False, repr=False)
class Categorical(_Derived):
    """From ``{symbol: probability}``, or a list for the symbols 0, 1, 2 and so on.

    In ``mean`` and ``variance`` a symbol that is text counts as its place in ``symbols``.
    """

    probabilities: Any
    symbols: Sequence[Label] = ()

    def __post_init__(self) -> None:
        self._set("probabilities", by_label(self.probabilities))
        named = isinstance(self.probabilities, Mapping)
        values = as_probabilities(
            list(self.probabilities.values()) if named else self.probabilities, "probabilities"
        )
        symbols = as_labels(
            self.probabilities if named else list(self.symbols) or range(len(values)), "symbols"
        )
        if len(symbols) != len(values):
            raise InputError(_("{name} needs {count} entries.", name="symbols", count=len(values)))
        self._set("probabilities", values)
        self._set("symbols", tuple(symbols))


@dataclass(frozen=True, eq=False, repr=False)
class Independent(_Derived):
    """Several columns that are independent of each other, with a distribution of one family for each."""

    parts: Sequence[Distribution]

    def __post_init__(self) -> None:
        self._set("parts", tuple(self.parts))
        single = Normal, Poisson, Bernoulli, Exponential, Gamma, Categorical
        if len({type(part) for part in self.parts}) != 1 or not isinstance(self.parts[0], single):
            raise InputError(_("parts must be distributions of one column each, all of one family."))
