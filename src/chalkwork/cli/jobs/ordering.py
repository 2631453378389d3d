"""`--order`, which lets labels be ranked."""

import pandas as pd

from chalkwork.cli.data import listed
from chalkwork.errors import InputError
from chalkwork.io.tables.column_roles import is_number
from chalkwork.io.tables.spelling import fold
from chalkwork.language import _


def in_order(frame: pd.DataFrame, order: str | None) -> pd.DataFrame:
    """Each column whose labels are all in ``order`` becomes an ordered category."""
    if order is None:
        return frame
    spelled, ordered = {fold(label): label for label in listed(order, ())}, {}
    for name, values in frame.items():
        own = (
            {}
            if is_number(values)
            else {one: spelled.get(fold(str(one))) for one in values.dropna().unique()}
        )
        if own and all(own.values()):
            ordered[name] = pd.Categorical(values.map(own), [*spelled.values()], ordered=True)
    if not ordered:
        raise InputError(
            _("No column has all its labels in --order: list every one, from least to greatest.")
        )
    return pd.DataFrame({name: ordered.get(name, values) for name, values in frame.items()})
