"""Between a list of distributions and a family's stacked arrays."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from chalkwork import distributions as named
from chalkwork.distributions.families import FAMILIES, Components, Family
from chalkwork.distributions.families.categorical import CategoricalFamily
from chalkwork.distributions.families.gaussian import GaussianFamily
from chalkwork.errors import InputError
from chalkwork.io.arrays import default_names
from chalkwork.language import _

CLASSES: dict[str, Any] = {
    "gaussian": named.Normal,
    "poisson": named.Poisson,
    "bernoulli": named.Bernoulli,
    "exponential": named.Exponential,
    "gamma": named.Gamma,
}
_FAMILY_NAMES = {kind: name for name, kind in CLASSES.items()} | {
    named.MultivariateNormal: "gaussian",
    named.Categorical: "categorical",
}


def stack(
    distributions: Sequence[named.Distribution], family: Family | None = None
) -> tuple[Family, Components]:
    """The distributions as components of ``family``, or of the simplest family that holds them."""
    rows: list[Any] = [
        item.parts if isinstance(item, named.Independent) else [item] for item in distributions
    ]
    kinds = {_FAMILY_NAMES.get(type(row[0]), "") for row in rows}
    if len(kinds) != 1 or "" in kinds:
        raise InputError(_("The components must be distributions from cw.distributions, all of one family."))
    widths = {len(row[0].mean) if isinstance(row[0], named.MultivariateNormal) else len(row) for row in rows}
    if len(widths) > 1:
        raise InputError(_("The components must all have the same number of columns."))
    (name,), (d,) = kinds, widths
    if family is not None and (family.name, family.d) != (name, d):
        raise InputError(
            _(
                "init is a {given} model of {given_width} columns, but this fit is {wanted} with {width}.",
                given=name,
                given_width=d,
                wanted=family.name,
                width=family.d,
            )
        )
    if name == "gaussian":
        return _gaussians(rows, d, family)
    if name == "categorical":
        return _categoricals(rows, d, family)
    family = family or FAMILIES[name](default_names(d))
    values = np.array([[astuple(part) for part in row] for row in rows])
    return family, family.components(*np.ascontiguousarray(values.transpose(2, 0, 1)))


def _gaussians(rows: list[Any], d: int, family: Family | None) -> tuple[Family, Components]:
    means = np.array([np.hstack([part.mean for part in row]) for row in rows])
    blocks = [
        [[[part.sd**2]] if isinstance(part, named.Normal) else part.cov for part in row] for row in rows
    ]
    covariances = np.array([row[0] if len(row) == 1 else block_diag(*row) for row in blocks])
    variances = covariances.diagonal(axis1=1, axis2=2)
    if not isinstance(family, GaussianFamily):
        diagonal = all(len(row) > 1 for row in rows)
        family = GaussianFamily(default_names(d), "diagonal" if diagonal else "full")
    return family, family.factored(means, variances[:, :, None].copy() if family.diagonal else covariances)


def _categoricals(rows: list[Any], d: int, family: Family | None) -> tuple[Family, Components]:
    if not isinstance(family, CategoricalFamily):
        alphabets = [dict.fromkeys(symbol for row in rows for symbol in row[a].symbols) for a in range(d)]
        family = CategoricalFamily(default_names(d), [list(alphabet) for alphabet in alphabets])
    table = []
    for row in rows:
        lookups = [dict(zip(part.symbols, part.probabilities, strict=True)) for part in row]
        table.append([lookups[a].get(symbol, 0.0) for a in range(d) for symbol in family.symbols[a]])
    return family, family.components(np.array(table))


def unstack(family: Family, components: Components) -> list[named.Distribution]:
    return [_one(family, *parameters) for parameters in zip(*components.parameters, strict=True)]


def _one(family: Family, *parameters: np.ndarray) -> named.Distribution:
    if isinstance(family, GaussianFamily):
        mean, covariance, _whitener = parameters
        if family.d == 1:
            return named.Normal(mean[0], np.sqrt(covariance[0, 0]))
        return named.MultivariateNormal(mean, np.diag(covariance[:, 0]) if family.diagonal else covariance)
    if isinstance(family, CategoricalFamily):
        parts: list[named.Distribution] = list(
            map(named.Categorical, family.split(parameters[0]), family.symbols)
        )
    else:
        parts = list(map(CLASSES[family.name], *parameters))
    return parts[0] if family.d == 1 else named.Independent(parts)
