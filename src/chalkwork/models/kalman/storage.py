"""What a fit leaves behind, and how a model goes into a file and comes back."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from chalkwork.io.arrays import as_choice, as_numbers
from chalkwork.io.model_file import Contents
from chalkwork.models.kalman.fitting import METHODS, Record
from chalkwork.models.kalman.structures import Structure, as_structure
from chalkwork.models.kalman.system import MATRICES, System, as_system
from chalkwork.working.result import plain

if TYPE_CHECKING:
    from chalkwork.models.kalman.model import KalmanFilter


class Fit(NamedTuple):
    system: System
    record: Record
    names: list[str] | None
    structure: Structure | None
    variances: dict[str, list[float]]  # of a ready-made model
    learned: list[str]


def _fields(structure: Structure | None) -> dict[str, Any] | None:
    return structure._asdict() if structure else None


def saved(model: "KalmanFilter") -> Contents:
    settings = {name: getattr(model, name) for name in ("covariance", "method", "max_iter", "tol")}
    settings["learn"] = model.learn if isinstance(model.learn, str) else list(model.learn)
    settings["states"] = None if model.states is None else model.states_
    header: dict[str, Any] = {"settings": plain(settings), "structure": _fields(model.structure), "fit": None}
    systems = {"given_": model._given}
    if fit := model._fit:
        systems[""] = fit.system
        header["fit"] = {
            "record": plain(fit.record._asdict()),
            "columns": fit.names,
            "inputs": fit.system.input_names,
            "structure": _fields(fit.structure),
            "variances": fit.variances,
            "learned": fit.learned,
        }
    arrays = {prefix + name: system.shown(name) for prefix, system in systems.items() for name in MATRICES}
    return Contents(header, {name: array for name, array in arrays.items() if array.size})


def matrices(contents: Contents, prefix: str) -> dict[str, Any]:
    """Unchecked: they go through the same checks as typed ones."""
    arrays = {prefix + "control": None, **contents.arrays}
    return {name: arrays[prefix + name] for name in MATRICES}


def structure(fields: dict[str, Any] | None, system: System) -> Structure | None:
    found = as_structure(**fields) if fields else None
    if found and found.matrices()[1].shape != system.observation.shape[1:]:
        raise ValueError("structure")
    return found


def fit(contents: Contents) -> Fit | None:
    if not (fields := contents.header["fit"]):
        return None
    system, names, record = as_system(matrices(contents, "")), fields["columns"], Record(**fields["record"])
    system = replace(system, input_names=fields["inputs"])
    for given, count in (names, system.n_sensors), (system.input_names, system.control.shape[2]):
        if given is not None and len(given) != count:
            raise ValueError("columns")
    as_choice(record.method, "method", METHODS)
    record = record._replace(history=as_numbers(record.history, "history", 1).tolist())
    made = structure(fields["structure"], system)
    variances = (
        as_structure(**fields["structure"] | {"variances": fields["variances"]}).variances if made else {}
    )
    return Fit(system, record, names, made, variances, list(fields["learned"]))
