"""Metropolis-Hastings: propose a move, and take it with the probability that leaves the target unchanged."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from chalkwork.distributions import Dirichlet, DirichletMultinomial, Multinomial
from chalkwork.distributions.typed import as_distribution
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, as_generator, as_numbers
from chalkwork.io.functions import check_takes
from chalkwork.language import _
from chalkwork.sampling import move_steps
from chalkwork.sampling.bounds import Opening, as_bounds
from chalkwork.sampling.chains import Chains, chain_count, judged
from chalkwork.sampling.moves import Decision, Move, Walk, Walkers
from chalkwork.sampling.survey import refuse_uncovered
from chalkwork.sampling.targets import Target, Variables, as_law, log_prob, place, refuse_mismatch, returned
from chalkwork.sampling.warm_up import learn_moves, refuse_runaway

BURN_IN = 500  # steps, where there is nothing to learn
MOST_LEARNT = 200  # variables


def metropolis(
    log_density: Any,
    start: Any = None,
    n_draws: int = 5000,
    chains: int | None = None,
    vectorized: bool = False,
    rng: Any = None,
    *,
    bounds: Any = None,
    log: bool = True,
    step: Any = None,
    proposal: Any = None,
    log_proposal: Any = None,
    warm_up: int | None = None,
) -> Chains:
    """``n_draws`` from each chain (8, or 32 if vectorized), after a warm-up that learns the proposal.

    In its place, ``step`` is the sd of a normal step; or ``proposal`` is a distribution, or a function
    ``(rng, x) -> y`` that is symmetric unless ``log_proposal(y, x)`` gives ln q(y | x).
    """
    starts, variables = _starts(0 if start is None else start)
    target = Target(log_density, "log_density", variables, log, bounds, vectorized)
    size, rng = len(target.names), as_generator(rng)
    starts = _usual_start(target) if start is None else starts
    if starts.shape[1] != size and not variables.scalar:
        raise InputError(_("The start needs a number for each of {names}.", names=target.names))
    chains = chain_count(chains, len(starts), n_draws, size, vectorized)
    starts = np.array(np.broadcast_to(starts, (len(starts), size)))
    warm_up = None if warm_up is None else as_count(warm_up, "warm_up", 0, 10**8)
    _check_settings(target, step, proposal, log_proposal)
    learning = step is None and proposal is None
    low, high = (target.low, target.high) if learning else as_bounds(None, target.names)
    opening = Opening(low, high, starts)

    def opened_density(u: np.ndarray) -> np.ndarray:
        x, stretch = opening.closed(u)
        return np.fmax(target(x) + stretch, -np.inf)

    with np.errstate(all="ignore"):
        _refuse_impossible(target, starts, target(starts))
        opened = np.broadcast_to(opening.opened(starts), (chains, size))
        walkers = Walkers(opened_density if opening else target, opened, rng)
        _refuse_impossible(target, opening.closed(opened)[0], walkers.logs)
        if learning:
            as_count(size, "variables", 1, MOST_LEARNT)
            moves = learn_moves(walkers, warm_up)
            refuse_runaway(opening.closed(walkers.x)[0])
        else:
            moves = [_own_move(walkers, target, step, proposal, log_proposal, variables.scalar, vectorized)]
            for _step in range(BURN_IN if warm_up is None else warm_up):
                walkers.step(*moves[0](walkers.x))
        # The warm-up tries absurd points on purpose, where a sound density may overflow.
        target.undefined, thrown_away, record = None, walkers.steps, list[Decision]()
        draws, taken = walkers.run(moves, n_draws, record)
        draws = opening.closed(draws)[0]
        decisions = [_in_own_coordinates(decision, opening) for decision in record]
    sd, rates = moves[0].sd if isinstance(moves[0], Walk) else None, taken.mean(axis=1)
    run = move_steps.Run(target, sd, len(moves) > 1, learning, bool(opening), thrown_away, decisions, rates)
    return judged(draws, target.names, lambda: move_steps.metropolis(run), float(taken.mean()), target)


def _starts(start: Any) -> tuple[np.ndarray, Variables]:
    """A row for all the chains, or one for each."""
    rows = [start] if isinstance(start, Mapping) else start
    if isinstance(rows, list | tuple) and rows and all(isinstance(row, Mapping) for row in rows):
        starts = as_numbers([[row.get(name) for name in rows[0]] for row in rows], "start", 2)
        return starts, Variables([str(name) for name in rows[0]], len(rows[0]))
    given = as_numbers(start, "start")
    starts = as_numbers(np.atleast_2d(given), "start", 2)
    return starts, Variables(None, starts.shape[1]) if given.ndim else Variables(scalar=True)


def _usual_start(target: Target) -> np.ndarray:
    """A draw of a distribution; or else the middle of the bounds, or 0 moved to 1 inside a single bound."""
    if target.law and not target.bounded:
        return np.reshape(target.law.sample(1, 0), (1, -1)).astype(float)
    margin = np.where(np.isfinite(width := target.high - target.low), width / 2, 1)
    return np.clip(0, target.low + margin, target.high - margin)[None]


def _check_settings(target: Target, step: Any, proposal: Any, log_proposal: Any) -> None:
    are_functions = callable(proposal) and callable(log_proposal)
    if (step is not None and proposal is not None) or (log_proposal is not None and not are_functions):
        raise InputError(
            _("Give either step or proposal, and log_proposal only with a function as proposal.")
        )
    if isinstance(target.law, Dirichlet | Multinomial | DirichletMultinomial) and not callable(proposal):
        raise InputError(_("Values with a fixed sum need a proposal of your own that keeps the sum."))
    if target.discrete and proposal is None:
        raise InputError(_("A discrete target needs a proposal of your own that keeps to whole numbers."))


def _refuse_impossible(target: Target, starts: np.ndarray, logs: np.ndarray) -> None:
    if logs.min() == -np.inf:
        raise InputError(
            _(
                "The density is 0 or has no finite value at the start, {point}. Start where it is positive.",
                point=place(target.names, starts[logs.argmin()]),
            )
        )


def _own_move(
    walkers: Walkers, target: Target, step: Any, proposal: Any, log_proposal: Any, scalar: bool, many: bool
) -> Move:
    shape, rng = walkers.x.shape, walkers.rng
    if step is not None:
        if (sd := as_numbers(step, "step")).shape not in ((), (1,), shape[1:]) or sd.min() <= 0:
            raise InputError(_("step must be a positive number, or one for each variable."))
        return Walk(walkers, sd * np.ones(shape[1]))
    if not callable(proposal) or as_law(proposal, "proposal"):
        law = as_distribution(proposal, "proposal")
        refuse_mismatch(target, law)
        refuse_uncovered(target, law)
        log_q = log_prob(law)
        _refuse_impossible(target, walkers.x, log_q(walkers.x))
        points = walkers.supply(
            lambda n: np.reshape(law.sample(n * shape[0], rng), (n, *shape)).astype(float)
        )
        return lambda x: ((y := next(points)), log_q(y), log_q(x))
    check_takes(proposal, "proposal", "rng", "x")
    if log_proposal is not None:
        check_takes(log_proposal, "log_proposal", "y", "x")

    def each(function: Any, *points: np.ndarray) -> Any:
        given = [(x[:, 0] if scalar and shape[1] == 1 else x).copy() for x in points]
        return function(*given) if many else list(map(function, *given))

    def move(x: np.ndarray) -> tuple[np.ndarray, Any, Any]:
        y = returned(each(lambda point: proposal(rng, point), x), shape, "proposal")
        forward = back = None
        sound = np.isfinite(y).all(axis=1)
        if log_proposal is not None:
            forward, back = (
                returned(each(log_proposal, *p), shape[:1], "log_proposal") for p in [(y, x), (x, y)]
            )
            sound &= np.isfinite(forward)
            if (unknown := ~(back < math.inf)).any():  # No matter, where the move is refused anyway.
                sound &= ~unknown | (target(y) == -math.inf)
        if not sound.all():
            raise InputError(
                _(
                    "The proposal, or its log-density, has no finite value for a move from {point}.",
                    point=place(target.names, x[sound.argmin()]),
                )
            )
        return y, forward, back

    return move


def _in_own_coordinates(decision: Decision, opening: Opening) -> Decision:
    """The stretch of the coordinates belongs to the proposal, not to the user's density."""
    if not opening:
        return decision
    (x, y), (here, there) = opening.closed(np.array([decision.point, decision.proposal]))
    return decision._replace(
        point=x,
        proposal=y,
        log_here=decision.log_here - here,
        log_there=decision.log_there - there if decision.log_there > -math.inf else -math.inf,
        log_forward=(decision.log_forward or 0) - there,
        log_back=(decision.log_back or 0) - here,
    )
