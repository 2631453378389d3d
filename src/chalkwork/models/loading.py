"""Opening a saved model of any kind."""

import os
from typing import Any

import chalkwork
from chalkwork.errors import InputError
from chalkwork.io import model_file
from chalkwork.language import _

_SAVED_MODELS = ("HMM", "KMeans", "Mixture")


def load(path: str | os.PathLike[str]) -> Any:
    """The model that ``save`` wrote to ``path``. Nothing in the file is run."""
    contents = model_file.read(path)
    header = contents.header
    if (kind := header.get("model")) not in _SAVED_MODELS:
        raise InputError(
            _(
                "{path} holds a “{kind}”, which this chalkwork does not know: upgrade it.",
                path=path,
                kind=kind,
            )
        )
    try:
        model = getattr(chalkwork, kind)(**header["settings"])
        if header["columns"] and len(header["columns"]) != header["n_columns"]:
            raise ValueError("columns")
        model._set_columns(header["n_columns"], header["columns"])
        model._restore(contents)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise model_file.damaged(path) from error
    return model
