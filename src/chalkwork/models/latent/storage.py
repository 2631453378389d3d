"""A latent model's state as the contents of a model file, and back."""

from typing import Any

from chalkwork.distributions.families import FAMILIES, Family
from chalkwork.io.arrays import as_count, as_probabilities
from chalkwork.io.model_file import Contents
from chalkwork.models.latent.fitting import Candidate, Record

_START = "initial_"


def to_contents(family: Family, parameters: Any, start: Any, record: Record | None) -> Contents:
    names, arrays = (*parameters._fields[:-1], *family.parameter_names), {}
    for prefix, (*chances, components) in ("", parameters), (_START, start):
        for name, array in zip(names, (*chances, *components.parameters), strict=True):
            arrays[prefix + name] = array
    header = {
        "family": {"name": family.name, **family.settings()},
        "k": parameters.components.k,
        "floored": parameters.components.floored,
        "fit": record and record._asdict(),
    }
    return Contents(header, arrays)


def from_contents(contents: Contents, kind: Any) -> tuple[Family, Any, Any, Record | None]:
    """What `to_contents` was given. ``kind`` is the class of the parameters."""
    header = contents.header
    settings, k = dict(header["family"]), as_count(header["k"], "k")
    family = FAMILIES[settings.pop("name")](**settings)
    if family.d != header["n_columns"]:
        raise ValueError("columns")

    def chances(name: str) -> Any:
        shape = (k, k) if name.endswith("transition") else (k,)
        return as_probabilities(contents.array(name, shape), name, len(shape))

    def parameters(prefix: str, floored: tuple[int, ...]) -> Any:
        shapes = zip(family.parameter_names, family.shapes(k), strict=True)
        components = family.components(*(contents.array(prefix + name, shape) for name, shape in shapes))
        return kind(
            *(chances(prefix + name) for name in kind._fields[:-1]), components._replace(floored=floored)
        )

    if record := header["fit"]:
        record = Record(**{**record, "candidates": [Candidate(*row) for row in record["candidates"]]})
    return family, parameters("", tuple(header["floored"])), parameters(_START, ()), record
