import numpy as np
import pandas as pd
import polars as pl
import pytest

import chalkwork as cw
from chalkwork.io.columns import as_column, as_columns, complete


@pytest.mark.parametrize("form", [list, tuple, np.array, pd.Series, pl.Series, pd.Categorical, iter])
def test_text_is_labels_in_any_form(form):
    column = as_column(form(list("bab")), "x")
    assert (column.values.tolist(), column.levels) == ([1, 0, 1], ["a", "b"])


def test_a_word_among_numbers_is_named():
    with pytest.raises(cw.InputError, match="Row 2 of column “size” is “big”"):
        as_columns({"size": [1, "big", 3]})


def test_dropping_rows_drops_their_levels_and_keeps_a_category_s_order():
    frame = pd.DataFrame({"x": [1, None, 3, 4], "g": pd.Categorical(["z", "q", "a", None], ["z", "q", "a"])})
    (x, g), dropped = complete(as_columns(frame))
    assert (x.values.tolist(), g.values.tolist(), g.levels, dropped) == ([1, 3], [0, 1], ["z", "a"], 2)
