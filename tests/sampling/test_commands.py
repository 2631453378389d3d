import json
import math
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import chalkwork as cw
from chalkwork import sampling

CALLS = {
    "metropolis": lambda: sampling.metropolis(
        "-a^2 - rate", {"a": 0, "rate": 1}, 50, rng=0, bounds={"rate": (0, None)}
    ),
    "gibbs": lambda: sampling.gibbs({"x": "normal(y/2, 1)", "y": "normal(x/2, 1)"}, 0, 50, rng=0, warm_up=5),
    "inverse_cdf": lambda: sampling.inverse_cdf("x^2", 50, bounds=(0, 2), rng=0),
    "rejection": lambda: sampling.rejection("x(1-x)", 50, bounds=(0, 1), rng=0),
    "importance": lambda: sampling.importance("x", "x exp(-x)", "normal(1, 3)", bounds=(0, None), rng=0),
    "integrate": lambda: sampling.integrate("x y", (0, 1), rng=0),
}


@pytest.mark.filterwarnings("ignore::chalkwork.FitWarning")
@pytest.mark.parametrize("name", CALLS)
def test_the_working_in_both_languages_and_every_format(name):
    result = CALLS[name]()
    assert np.array_equal(result.draws, CALLS[name]().draws)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["verdict"] == result.verdict
    english, chinese = result.explain(), result.explain("zh")
    assert english.check() == chinese.check() > 0 and not re.search(r"\b(the|is|of)\b", str(chinese))
    assert all("$" in one.markdown() and "\\begin" in one.latex() for one in (english, chinese))
    assert "<svg" in result.report("zh").html()


def test_draws_are_written_and_then_diagnosed(chalkwork):
    run = chalkwork(
        "sample metropolis --log --bounds 's=0,inf' --start 'm=0,s=1' -n 500 --output d.csv --json -- "
        "'-m^2/2 - s'"
    )
    assert run["reliable"] and run["names"] == ["m", "s"]
    assert_allclose(run["mean"], [0, 1], atol=0.1)
    assert list(cw.read_table("d.csv")) == ["chain", "draw", "m", "s"]
    again = chalkwork("sample diagnose d.csv --json")
    assert again["names"] == ["m", "s"]
    assert_allclose([again["r_hat"], again["ess"]], [run["r_hat"], run["ess"]])
    assert "Do not use" in chalkwork("sample diagnose nile.csv --columns volume")


def test_the_other_commands(chalkwork):
    assert chalkwork("sample integrate 'sin x' --over 0,pi --json")["value"] == pytest.approx(2, abs=0.01)
    assert chalkwork("sample integrate x --over 'gamma(6, 2)' --json")["value"] == pytest.approx(3, abs=0.02)
    found = chalkwork(
        "sample importance 'x > 4' 'normal(0, 1)' --proposal 'normal(4, 1)' --output w.csv --json"
    )
    assert found["value"] == pytest.approx(math.erfc(4 / math.sqrt(2)) / 2, rel=0.03)
    assert cw.read_table("w.csv")["weight"].sum() == pytest.approx(1)
    assert "接受" in chalkwork("sample rejection 'x(1-x)' --bounds 0,1 --explain --lang zh")
    chalkwork("sample inverse-cdf 'poisson(3)' -n 7 --output k.csv --report k.html")
    assert len(cw.read_table("k.csv")["x"]) == 7
    run = chalkwork("sample gibbs 'x ~ normal(y/2, 1)' 'y ~ normal(x/2, 1)' --start '0,0; 5,5' -n 100 --json")
    assert np.shape(run["draws"]) == (2, 100, 2)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("metropolis 1 --bounds 0,1 --start 50", "at the start, x = 50"),
        ("metropolis 'exp(-x^2)' --start a", "--start"),
        ("metropolis 'exp(-x^2)' --start x=1,x=2", "once"),
        ("rejection 'x(1-x)' --bounds 0,1 --multiplier 0.2", "does not cover"),
        ("integrate x --over 1", "low end"),
        ("gibbs 'normal(0, 1)'", "~"),
        ("diagnose nile.csv --chain run", "run"),
    ],
)
def test_bad_input(chalkwork, command, words):
    assert words in chalkwork(f"sample {command}", status=2)


def test_the_start_may_be_left_out(chalkwork):
    run = chalkwork("sample metropolis 'x^7 (1-x)^3' --bounds 0,1 -n 300 --json")
    assert run["mean"] == pytest.approx([8 / 12], abs=0.02)
    assert sampling.metropolis("gamma(2, 1)", n_draws=500, rng=0).mean == pytest.approx([2], abs=0.15)


def test_conditionals_take_their_parameters_by_name():
    given = {"x": "gamma(rate=y² + 1, shape=3)", "y": "normal(1, sd=1e-9)"}
    assert sampling.gibbs(given, 1, 300, rng=0, warm_up=1).mean == pytest.approx([3 / 2, 1], abs=0.1)


def test_the_working_inverts_an_exponential_and_bears_any_constant():
    working = sampling.inverse_cdf("exponential(2)", rng=0).explain()
    assert "-ln(1 - u) / λ" in str(working) and working.check() == 1
    assert sampling.importance("x", lambda x: 1e7 - x * x, "t(3)", 500, log=True, rng=0).explain().check()
