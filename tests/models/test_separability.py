import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import chalkwork as cw


def proved(X, y):
    """Either answer carries its own proof."""
    X, y, result = np.reshape(X, (len(y), -1)), np.array(y), cw.separable(X, y)
    if result:
        heights = np.where(y == result.positive, 1, -1) * (X @ result.normal + result.intercept)
        assert heights.min() > 0
        assert heights.min() / np.linalg.norm(result.normal) == pytest.approx(result.margin, rel=1e-3)
    else:
        for label in np.unique(y):
            shares = result.shares * (y[result.rows] == label)
            assert shares.min() >= 0 and shares.sum() == pytest.approx(1)
            assert_allclose(shares @ X[result.rows], result.point, rtol=1e-12, atol=1e-9 * np.ptp(X))
    assert result.explain().check() >= 2
    return result.value


def disc_in_a_ring():
    rng = np.random.default_rng(0)
    radius, angle = np.r_[rng.uniform(0, 1, 100), rng.uniform(2, 3, 100)], rng.uniform(0, 2 * np.pi, 200)
    return np.c_[radius * np.cos(angle), radius * np.sin(angle)], radius > 1


def test_a_disc_in_a_ring():
    X, y = disc_in_a_ring()
    assert not proved(X, y) and not proved(X @ [[2, 1, 0], [-3, 5, 1]] + 7, y)
    assert proved(np.c_[X, (X**2).sum(axis=1)], y)


def test_fourteen_of_the_sixteen_functions_of_two_bits():
    # Two of the fourteen are constant.
    corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert sum(proved(corners, [f >> bit & 1 for bit in range(4)]) for f in range(1, 15)) == 12
    assert_allclose(cw.separable(corners, [0, 1, 1, 0]).point, [0.5, 0.5])


@pytest.mark.parametrize("seed", range(25))
def test_random_tables_in_any_units(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(16, 3 + seed % 9)).round(seed % 2 * 9), np.arange(16) % 2
    assert proved(X, y) == proved((X + 1e6) * 2.0 ** rng.integers(-20, 20, X.shape[1]), y)


def test_one_row_among_many_decides():
    X = np.random.default_rng(0).normal(size=(50_000, 4))
    y = X @ [1, -2, 3, 0] > 0.3
    assert proved(X, y)
    y[12_345] ^= True
    assert not proved(X, y)


@pytest.mark.parametrize(
    ("x", "expected"), [([1, 2, 3, 3, 4, 5], False), ([1, 2, 3, 3.000001, 4, 1e9], True), ([7] * 6, False)]
)
def test_touching_is_not_separable(x, expected):
    assert proved(x, [0, 0, 0, 1, 1, 1]) == expected


@pytest.mark.parametrize(("y", "message"), [("aaa", "one class"), ("abc", "positive"), ("ab", "2 entries")])
def test_bad_classes_are_named(y, message):
    with pytest.raises(cw.InputError, match=message):
        cw.separable([1, 2, 3], list(y))


@pytest.mark.parametrize("width", [1, 2, 4])
@pytest.mark.parametrize(("species", "lang"), [("Gentoo", "en"), ("Chinstrap", "zh")])
def test_the_report(width, species, lang):
    frame = cw.examples.load("penguins")
    X = frame[["bill_depth_mm", "body_mass_g", "flipper_length_mm", "bill_length_mm"][:width]]
    result = cw.separable(X, frame.species, species)
    report = result.report(lang)
    assert "<svg" in report.html() and report.latex() and report.markdown()
    assert json.loads(json.dumps(result.to_dict()))["n_dropped"] == 2
    if not result:
        assert_allclose(result.shares @ X.iloc[result.rows] / 2, result.point)


def test_the_command(chalkwork):
    command = "stats separable --example penguins --target species"
    assert chalkwork(command + " --positive gentoo --json")["value"] is True
    assert "--positive must name" in chalkwork(command, 2)
