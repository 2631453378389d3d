"""The draws of several chains, with a verdict on them."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkwork.errors import FitWarning, InputError
from chalkwork.io.arrays import as_count, as_matrix, as_numbers, default_names
from chalkwork.io.labels import as_labels, numbered_labels
from chalkwork.language import Message, _
from chalkwork.sampling import chain_steps
from chalkwork.sampling.diagnostics import diagnoses
from chalkwork.sampling.targets import MOST_VALUES, Target
from chalkwork.working.later import later
from chalkwork.working.result import Pictured
from chalkwork.working.steps import Step

CHAINS, VECTORIZED_CHAINS = 8, 32  # A vectorized call costs little more for more chains.
LEAST_DRAWS = 4
_PLACES = "draw", "iteration", "iter"


@dataclass(frozen=True, eq=False)
class Chains(Pictured):
    """Each array but ``draws`` has an entry for each variable."""

    verdict: str
    reliable: bool
    names: list[str]
    mean: np.ndarray
    sd: np.ndarray
    standard_error: np.ndarray  # of the mean
    r_hat: np.ndarray
    ess: np.ndarray
    ess_tail: np.ndarray
    acceptance_rate: float | None
    draws: np.ndarray  # (chain, draw, variable)

    def to_arviz(self) -> Any:
        return arviz_data(self.draws, self.names)


def arviz_data(draws: np.ndarray, names: Sequence[str]) -> Any:
    import arviz

    # ArviZ keeps these two names for its axes.
    posterior = {name + "_" * (name in ("chain", "draw")): draws[..., i] for i, name in enumerate(names)}
    return arviz.from_dict(posterior if arviz.__version__.startswith("0.") else {"posterior": posterior})


def warn(doubts: Sequence[Message], depth: int) -> None:
    for doubt in doubts:
        warnings.warn(str(doubt), FitWarning, stacklevel=depth + 2)


def chain_count(chains: Any, starts: int, n_draws: Any, size: int, vectorized: bool) -> int:
    usual = VECTORIZED_CHAINS if vectorized else CHAINS
    chains = (usual if starts == 1 else starts) if chains is None else as_count(chains, "chains", 1, 10**4)
    if starts not in (1, chains):
        raise InputError(
            _("Give one start for all the chains, or one for each of the {count}.", count=chains)
        )
    values = chains * as_count(n_draws, "n_draws", LEAST_DRAWS) * size
    as_count(values, "chains × draws × variables", 1, MOST_VALUES)
    return chains


def judged(
    draws: np.ndarray,
    names: list[str],
    method: Callable[[], tuple[Message, list[Step]]],
    acceptance_rate: float | None = None,
    target: Target | None = None,
) -> Chains:
    """``draws`` are laid out (time, chain, variable), and ``method`` gives the title and the first steps."""
    found = diagnoses(draws.transpose(2, 0, 1))
    draws, notes = np.ascontiguousarray(draws.transpose(1, 0, 2)), target.notes() if target else []
    draws.flags.writeable = False
    reliable, verdict = chain_steps.verdict(found, names, len(draws))
    warn([verdict] * (not reliable) + notes, 2)

    def working() -> tuple[Message, list[Step]]:
        title, steps = method()
        return title, [*steps, *chain_steps.judgement(draws, found, names, [verdict, *notes])]

    mean, sd, error, r_hat, ess, tail = np.array(
        [(one.mean, one.sd, one.standard_error, one.r_hat, one.ess, one.ess_tail) for one in found]
    ).T
    return Chains(
        *(str(verdict), reliable, names, mean, sd, error, r_hat, ess, tail, acceptance_rate, draws),
        _working=working,
        _picture=later("sampling.pictures.traces", draws, names, r_hat, target),
    )


def diagnose(draws: Any, names: Sequence[str] | None = None) -> Chains:
    """Judge anyone's draws.

    They are an array (chain, draw, variable), (chain, draw) or (draw,); a dict of arrays (chain, draw, …);
    ArviZ's data; or a table with a row for each draw, whose column ``chain``, if any, tells the chains apart.
    """
    own = None
    if is_table := hasattr(draws, "columns"):
        draws, own = _from_table(draws)
    elif isinstance(draws := getattr(draws, "posterior", draws), Mapping) and draws:
        parts = {str(name): np.atleast_2d(as_numbers(draws[name], str(name))) for name in draws}
        _refuse_ragged([part.shape[:2] for part in parts.values()])
        own = [entry for name, part in parts.items() for entry in entry_names(name, part.shape[2:])]
        draws = np.concatenate([part.reshape(*part.shape[:2], -1) for part in parts.values()], axis=2)
    array = np.atleast_3d(as_numbers(draws, "draws"))
    # More chains than draws means that the axes are in another order, as emcee's are.
    if array.ndim > 3 or not array.size or array.shape[1] < max(LEAST_DRAWS, 0 if is_table else len(array)):
        raise InputError(
            _(
                "The draws must be laid out (chain, draw, variable). A chain needs {least} or more draws, "
                "and "
                "no fewer than there are chains.",
                least=LEAST_DRAWS,
            )
        )
    labels = (
        own or default_names(array.shape[2]) if names is None else list(map(str, as_labels(names, "names")))
    )
    if len(labels) != array.shape[2]:
        raise InputError(_("names needs an entry for each of the {count} variables.", count=array.shape[2]))
    return judged(array.transpose(1, 0, 2), labels, lambda: (_("Diagnosis of the draws"), []))


def entry_names(name: str, shape: tuple[int, ...]) -> list[str]:
    return [name + str(list(index)) * bool(index) for index in np.ndindex(shape)]


def axes_among(names: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """The columns that name a draw's chain, and those that give its place, as samplers spell them."""
    spelt = {name: str(name).strip(" ._").lower() for name in names}
    return [n for n in names if spelt[n] == "chain"], [n for n in names if spelt[n] in _PLACES]


def _from_table(table: Any) -> tuple[np.ndarray, list[str]]:
    if hasattr(table, "iloc") and any(axes_among(table.index.names)):
        table = table.reset_index()
    chains, places = axes_among(table.columns)
    values = as_matrix(table[[name for name in table.columns if name not in chains + places]], name="draws")
    if not np.isfinite(values.cells).all():
        row, column = np.argwhere(~np.isfinite(values.cells))[0]
        where = {"row": row + 1, "column": values.columns[column]}
        raise InputError(
            _("Row {row} of column “{column}” has no finite value, and a chain can have no gaps.", **where)
        )
    rows = np.arange(len(values.cells))
    chain = numbered_labels(np.asarray(table[chains[0]]), "chain")[0] if chains else rows * 0
    counts = np.unique(chain, return_counts=True)[1]
    _refuse_ragged(counts.tolist())
    order = np.lexsort([as_numbers(table[places[0]], places[0]) if places else rows, chain])
    return values.cells[order].reshape(len(counts), counts[0], -1), values.columns


def _refuse_ragged(lengths: list[Any]) -> None:
    if len(set(lengths)) > 1:
        raise InputError(_("Every chain needs the same number of draws, of every variable."))
