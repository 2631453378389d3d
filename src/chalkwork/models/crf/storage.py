"""A CRF in a model file. docs/crf.md lists the fields."""

from typing import TYPE_CHECKING, TypeVar

import numpy as np

from chalkwork.io.labels import as_labels
from chalkwork.io.model_file import Contents
from chalkwork.models.crf.data import KINDS, MOST_LABELS
from chalkwork.models.crf.training import Balance, Record, Settings
from chalkwork.models.crf.vocabulary import Vocabulary
from chalkwork.models.crf.weights import Weights

if TYPE_CHECKING:
    from chalkwork.models.crf.model import CRF

M = TypeVar("M", bound="CRF")


def contents(model: "CRF") -> Contents:
    weights, record = model._weights, model._record
    kept = weights.state != 0
    fit = record._asdict()
    header = {
        "input": model._kind,
        "classes": model._classes,
        "settings": fit.pop("settings")._asdict(),
        "fit": fit,
        "features": list(model._vocabulary),
    }
    pairs = weights.pairs[kept].astype(np.int64)
    return Contents(header, {"pairs": pairs, "state": weights.state[kept], "transition": weights.transition})


def restore(model: M, saved: Contents) -> M:
    header, pairs = saved.header, saved.arrays["pairs"]
    classes, names, fit = as_labels(header["classes"], "classes"), header["features"], header["fit"]
    k, vocabulary = len(classes), Vocabulary(names)
    settings = Settings(**header["settings"])
    record = Record(settings, **fit)._replace(balances=[Balance(*row) for row in fit["balances"]])
    state, transition = saved.array("state", (len(pairs),)), saved.array("transition", (k, k))
    places = [(row.source, k if row.is_move else len(names)) for row in record.balances]
    places += [(row.label, k) for row in record.balances] + [(column, len(names)) for column in record.faint]
    if not (
        header["input"] in KINDS
        and 0 < k <= MOST_LABELS
        and len(set(names)) == len(names)
        and all(isinstance(name, str) for name in names)
        and pairs.dtype == np.int64
        and (np.diff(pairs, prepend=-1) > 0).all()
        and ((pairs >= 0) & (pairs < len(names) * k)).all()
        and max(np.abs(state).max(initial=0), np.abs(transition).max()) < 1e160
        and all(place in range(count) for place, count in places)
        and np.isfinite(record.history[-1])
    ):
        raise ValueError("CRF")
    model.set_params(**settings._asdict())
    model._kind, model._classes, model._vocabulary = header["input"], classes, vocabulary
    model._weights, model._record = Weights.of_pairs(pairs, len(names), state, transition), record
    return model
