import numpy as np
import pandas as pd
import pytest

from chalkwork.errors import InputError
from chalkwork.io.tables.columns import choose_columns, find_column, time_values
from chalkwork.language import _

X = [2.5, 0.3, 7.1, 4.4, 1.9, 3.0]


def choose(table, requested=None, kind="auto", **options):
    return choose_columns(pd.DataFrame(table), requested=requested, kind=kind, **options)


def test_find_column():
    frame = pd.DataFrame(columns=["a", "A", "Body Mass"])
    assert [find_column(frame, name) for name in ("A", " ｂody mass ", "body_mass")] == [
        "A",
        *["Body Mass"] * 2,
    ]
    with pytest.raises(InputError, match="a, A, Body Mass"):
        find_column(frame, "b")
    with pytest.raises(InputError, match="exactly"):
        find_column(frame, " a")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Year", [2007, 2009, 2008, 2007, 2008, 2009]),
        ("年份", range(1990, 1996)),
        ("when", pd.date_range("2024-01-01", periods=6)),
        ("week", [19580329, 19580405, 19580412, 19580419, 19580426, 19580503]),
        ("Time (s)", [0, 0.1, 0.2, 0.3, 0.4, 0.5]),
        ("t", [0, 1, 2, 0, 1, 2]),
        ("column1", range(6)),
        ("n", range(1, 7)),
    ],
)
def test_time_axis(name, cells):
    for requested in (None, ["x"]):
        chosen = choose({name: cells, "x": X}, requested)
        assert (chosen.features, chosen.time, list(chosen.left_out)) == (["x"], name, [name])


@pytest.mark.parametrize(
    "name", ["id", "customerID", "user_id", "学号", "userid", "身份证号", "手机号", "label", "Class"]
)
def test_identifier(name):
    chosen = choose({name: [17, 3, 99, 4, 8, 21], "x": X})
    assert (chosen.features, chosen.time) == (["x"], None)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("height", sorted(X)),
        ("time", X),
        ("time", sorted(X)),
        ("years", [3, 1, 4, 1, 5, 9]),
        ("年龄", [30, 31, 32, 33, 34, 35]),
        ("index", X),
        ("Cost per year", [1640, 1460, 1474, 1681, 1581, 1700]),
        ("Sales to date", X),
        ("lipid", [17, 3, 99, 4, 8, 21]),
        ("income per year", [41000, 52000, 38000, 61000, 45000, 70000]),
    ],
)
def test_a_measurement_is_not_mistaken(name, cells):
    assert choose({name: cells, "x": X}).features == [name, "x"]


def test_long_numbers_are_identifiers():
    assert choose({"card": 6222020000000000001 + np.array([17, 3, 99, 4, 8, 21]), "x": X}).features == ["x"]


def test_a_lone_column_is_the_data():
    assert choose({"x": range(1, 9)}).features == ["x"]
    assert choose({"state": [1, 0, 0, 2]}).features == ["state"]


def test_kinds_and_reasons():
    table = {"x": X, "die": [1, 6, 2, 2, 5, 1], "sky": list("aabbab"), "who": list("uvwxyz"), "w": X}
    table |= {"ok": [True, False] * 3, "same": 1, "none": np.nan}
    numbers = choose(table, reserved={"W": _("it is the time axis")})
    assert (numbers.kind, numbers.features) == ("numbers", ["x", "die"])
    assert list(numbers.left_out) == ["sky", "who", "w", "ok", "same", "none"]
    assert "same value" in str(numbers.left_out["same"])
    assert "empty" in str(numbers.left_out["none"])
    assert choose(table, kind="labels").features == ["die", "sky", "ok"]
    assert choose({"year": range(2000, 2006), "sky": table["sky"]}).kind == "labels"


def test_requests():
    table = {"year": range(2000, 2006), "x": X, "sky": list("aabbab")}
    assert choose(table, ["X", "year"]).features == ["x", "year"]
    with pytest.raises(InputError, match=r"“sky”.*text"):
        choose(table, ["x", "sky"])
    with pytest.raises(InputError, match=r"“x”.*empty"):
        choose(table, ["x"], reserved={"x": _("it is empty")})
    with pytest.raises(InputError, match=r"No column.*“sky”"):
        choose({"sky": table["sky"]}, kind="numbers")


def test_time_values():
    frame = pd.DataFrame({"date": [19580329, 20011229], "year": [1871, 1872]})
    assert list(time_values(frame, "date")) == [np.datetime64("1958-03-29"), np.datetime64("2001-12-29")]
    assert list(time_values(frame, "year")) == [1871, 1872]
