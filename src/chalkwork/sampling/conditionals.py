"""Gibbs sampling: each variable, or block of them, is drawn in turn given all the others."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from chalkwork.distributions import Distribution, MultivariateNormal, Normal
from chalkwork.distributions.typed import family_and_arguments
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, as_generator, as_numbers, default_names
from chalkwork.io.functions import check_takes
from chalkwork.language import _
from chalkwork.sampling import move_steps
from chalkwork.sampling.chains import Chains, chain_count, entry_names, judged
from chalkwork.sampling.hastings import BURN_IN
from chalkwork.sampling.move_steps import Update
from chalkwork.sampling.moves import DECISIONS
from chalkwork.sampling.targets import as_law, place, returned
from chalkwork.working.expressions import Listed
from chalkwork.working.steps import Step

State = dict[str, np.ndarray]  # each with a row for each chain
# Gives the new values, and a function that gives the first chain's conditional, if that is known.
Conditional = Callable[[np.random.Generator, State], tuple[Any, Callable[[], Any] | None]]
_WIDE_SIGNS = str.maketrans("（），＝", "(),=")


def gibbs(
    conditionals: Any,
    start: Any = None,
    n_draws: int = 2000,
    chains: int | None = None,
    vectorized: bool = False,
    rng: Any = None,
    *,
    warm_up: int = BURN_IN,
) -> Chains:
    """``conditionals`` is a multivariate normal, or maps each name to its distribution given the others.

    That is text such as ``"normal(y/2, 1)"``, or a function ``(rng, state)`` that returns a draw or a
    distribution. ``start`` is a dict by the same names, or a list of those with one for each chain.
    """
    rng, warm_up = as_generator(rng), as_count(warm_up, "warm_up", 0, 10**8)
    draw, given = _conditionals(as_law(conditionals, "conditionals") or conditionals, vectorized)
    starts = _starts(0 if start is None else start, list(draw))
    names = [entry for name, values in starts.items() for entry in entry_names(name, values.shape[1:])]
    chains = chain_count(chains, len(next(iter(starts.values()))), n_draws, len(names), vectorized)
    x = np.hstack([values.reshape(len(values), -1) for values in starts.values()]) * np.ones((chains, 1))
    parts = np.split(x, np.cumsum([values[0].size for values in starts.values()])[:-1], axis=1)
    state = {
        name: part.reshape(chains, *starts[name].shape[1:]) for name, part in zip(starts, parts, strict=True)
    }
    draws, updates = np.empty((n_draws, *x.shape)), list[Update]()
    for t in range(-warm_up, n_draws):
        for name, conditional in draw.items():
            try:
                values, law = conditional(rng, state)
                values = returned(values, state[name].shape, name)
                if not np.abs(values).max() < 1e120:
                    raise InputError(
                        _("The draw has no finite value: do the conditionals fit one joint distribution?")
                    )
            except InputError as error:
                where = {"name": name, "point": place(names, x[0]), "reason": error.message}
                raise InputError(
                    _("Drawing {name} failed with the first chain at {point}. {reason}", **where)
                ) from None
            if len(updates) < DECISIONS:
                updates.append(Update(name, law and law(), values[0].ravel()))
            state[name][...] = values  # a view of x
        if t >= 0:
            draws[t] = x
    return judged(draws, names, lambda: move_steps.gibbs(given, updates, warm_up))


def _starts(start: Any, names: list[str]) -> State:
    rows = [start] if isinstance(start, Mapping) else start
    if not (isinstance(rows, list | tuple) and rows and all(isinstance(row, Mapping) for row in rows)):
        numbers = np.atleast_2d(as_numbers(start, "start"))
        numbers = numbers.repeat(len(names), axis=1) if numbers.size == 1 else numbers
        rows = [dict(zip(names, row, strict=True)) if len(row) == len(names) else {} for row in numbers]
    if not rows or any(set(row) != set(names) for row in rows):
        raise InputError(_("The start needs a number for each of {names}.", names=names))
    return {name: as_numbers([row[name] for row in rows], "start") for name in names}


def _conditionals(given: Any, vectorized: bool) -> tuple[dict[str, Conditional], list[Step]]:
    if isinstance(given, MultivariateNormal):
        names = default_names(len(given.mean))
        text = _("The target is {law}, whose conditionals are all normal.", law=given.written())
        return {name: _of_normal(given, names, i) for i, name in enumerate(names)}, [Step(text)]
    if not isinstance(given, Mapping) or not given or not all(isinstance(name, str) for name in given):
        raise InputError(_("conditionals must be a dict by the variables' names, or a multivariate normal."))
    draw, steps = {}, []
    for name, one in given.items():
        if callable(one):
            check_takes(one, f"conditionals[{name!r}]", "rng", "state")
            draw[name] = _of_function(one, vectorized)
        else:
            draw[name], step = _of_text(one, name, list(given))
            steps.append(step)
    return draw, steps


def _of_normal(law: MultivariateNormal, names: list[str], i: int) -> Conditional:
    precision = np.linalg.solve(law.cov, np.eye(len(names))[i])
    slopes, sd = np.where(np.arange(len(names)) == i, 0, -precision / precision[i]), precision[i] ** -0.5

    def draw(rng: np.random.Generator, state: State) -> Any:
        means = law.mean[i] + (np.array(list(state.values())).T - law.mean) @ slopes
        return means + sd * rng.standard_normal(len(means)), lambda: Normal(means[0], sd)

    return draw


def _of_function(function: Callable[..., Any], vectorized: bool) -> Conditional:
    def draw(rng: np.random.Generator, state: State) -> Any:
        copies = {name: values.copy() for name, values in state.items()}  # The function may write to them.
        if vectorized:
            return function(rng, copies), None
        found = [
            function(rng, dict(zip(copies, row, strict=True))) for row in zip(*copies.values(), strict=True)
        ]
        return _drawn(found, rng) if isinstance(found[0], Distribution) else (found, None)

    return draw


def _of_text(text: Any, name: str, names: list[str]) -> tuple[Conditional, Step]:
    from chalkwork.sampling import typed

    if not (isinstance(text, str) and "(" in (text := text.translate(_WIDE_SIGNS))):
        raise InputError(
            _("The conditional of {name} must be a function, or text such as normal(y/2, 1).", name=name)
        )
    (family, texts), others = family_and_arguments(text, name), [other for other in names if other != name]
    texts = {
        one: texts.get(one) or str(getattr(family, one))
        for one in list(family.__dataclass_fields__)[: len(family.letters)]
    }
    values, _names, formulas = zip(
        *(typed.read(one, name, others, None) for one in texts.values()), strict=True
    )

    def draw(rng: np.random.Generator, state: State) -> Any:
        x = np.array([returned(state[other], (len(state[name]),), other) for other in others]).T
        rows = np.transpose([value(x.reshape(len(state[name]), -1)) for value in values]).tolist()
        return _drawn([family(**dict(zip(texts, row, strict=True))) for row in rows], rng)

    law = Listed(family.__name__, tuple(map(move_steps.written, formulas)))
    return draw, Step(_("Given the others, {name} follows {law}.", name=name, law=law))


def _drawn(laws: list[Any], rng: np.random.Generator) -> Any:
    return [law.sample(1, rng)[0] for law in laws], lambda: laws[0]
