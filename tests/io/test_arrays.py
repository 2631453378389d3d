from pathlib import Path

import pandas as pd
import pytest

import chalkwork as cw


@pytest.mark.parametrize(
    ("X", "mend"),
    [({"a": [1, 2, 3]}, "DataFrame"), ("1 2; 3 4", "list of rows"), (Path("a.csv"), "read_table")],
)
def test_what_is_no_table_is_told_how_to_become_one(X, mend):
    with pytest.raises(cw.InputError, match=mend):
        cw.PCA(1).fit(X)


def test_only_a_model_with_families_suggests_the_categorical_one():
    for model, has_families in (cw.PCA(1), False), (cw.KMeans(1), False), (cw.Mixture(1, "gaussian"), True):
        with pytest.raises(cw.InputError, match=r"Row 2 .* is “red”") as refusal:
            model.fit([[1, 2], [3, "red"], [4, 5]])
        assert ("categorical" in str(refusal.value)) == has_families


def test_a_column_of_bins_is_named_as_no_number():
    frame = pd.DataFrame({"age": [3, 5, 4], "band": pd.interval_range(0, 3)})
    with pytest.raises(cw.InputError, match="Row 1 of column “band”"):
        cw.PCA(1).fit(frame)
