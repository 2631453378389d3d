import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import chalkwork as cw
from chalkwork.io.columns import as_columns
from chalkwork.stats.linear.design import Design, Survey

FRAME = pd.DataFrame({"x": [3.0, 5, 4, 10, 7, 8], "g": list("cbcaab")})


def test_parts_code_alike_and_coefficients_return_to_the_user_s_units():
    first, second = (Survey.of(as_columns(rows)) for rows in (FRAME[:3], FRAME[3:]))
    design = (first + second).design([2, 1])
    assert design.names == ["intercept", "x", "x^2", "g=b", "g=c"]
    plain = np.c_[np.ones(6), FRAME.x, FRAME.x**2, FRAME.g == "b", FRAME.g == "c"]
    assert_allclose(plain @ design.to_units(), design.matrix(as_columns(FRAME)), atol=1e-14)
    rows, early = as_columns(FRAME[:3]), first.design([2, 1])
    assert_allclose(early.matrix(rows) @ early.change(design), design.matrix(rows), atol=1e-14)
    assert Design.from_plain(json.loads(json.dumps(design.to_plain()))) == design


def test_a_gap_is_nan_and_a_new_level_is_named():
    design = Survey.of(as_columns(FRAME)).design()
    assert np.isnan(design.matrix(as_columns({"x": [1, None], "g": [None, "a"]}))).sum(axis=1).tolist() == [
        2,
        1,
    ]
    with pytest.raises(cw.InputError, match="Row 2 of column “g” is “z”"):
        design.matrix(as_columns({"x": [1, 2], "g": ["a", "z"]}))
