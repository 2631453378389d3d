import dataclasses
import math
import re
import warnings
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from oracles import KINDS, sticky_hmm, weather, with_gaps

import chalkwork as cw
from chalkwork.language import Message
from chalkwork.working.equations import Equation, Rising
from chalkwork.working.expressions import Number, call, from_log, symbol
from chalkwork.working.steps import Step, Working
from chalkwork.working.writers import TextWriter

pytestmark = pytest.mark.filterwarnings("ignore::chalkwork.FitWarning")


def working_of(*equations):
    return Working(Message("Title", {}), [Step(Message("Why.", {}), Step(Message("Inner.", {}), *equations))])


def shown(expression, value):
    return " ".join(
        " ".join(part) for part in Equation(symbol("y"), expression, value).parts(TextWriter("en"))
    ).strip()


def test_check_counts_true_equations_and_raises_on_a_false_one():
    dance = Number(0.5) * 0.4 + Number(0.9) * 0.6
    assert working_of(Equation(symbol("p"), dance, 0.74), Rising([Number(1), Number(2)])).check() == 2
    for false in (
        Equation(symbol("p"), dance, 0.7401),
        Rising([Number(2), Number(1)]),
        Equation(symbol("p"), from_log(-900), from_log(-901)),
    ):
        with pytest.raises(cw.CheckError, match="false"):
            working_of(false).check()


def test_numbers_get_the_digits_that_make_the_equation_true_as_shown():
    assert shown(Number(0.5) * 0.4 / 0.74, 10 / 37) == "y = 0.5·0.4 / 0.74 ≈ 0.2703"
    assert shown(Number(1e9 + 1 / 3) - 1e9, 1 / 3) == "y = 1000000000.3333 - 1000000000 ≈ 0.3333"
    assert shown(from_log(-2000) * 2, from_log(-2000 + math.log(2))) == "y = 2.577e-869·2 ≈ 5.153e-869"
    assert (
        shown(Number(1) - (Number(-2) + 3) / (Number(-2) ** 2 * 2), 0.875)
        == "y = 1 - (-2 + 3) / ((-2)²·2) = 0.875"
    )


numbers = st.floats(-1e3, 1e3).filter(lambda x: abs(x) > 1e-3).map(lambda x: (Number(x), x))
trees = st.recursive(
    numbers,
    lambda parts: (
        st.tuples(st.sampled_from(["add", "sub", "mul", "truediv"]), parts, parts)
        .filter(lambda node: abs(node[2][1]) > 1e-3)
        .map(
            lambda node: tuple(getattr(a, f"__{node[0]}__")(b) for a, b in zip(node[1], node[2], strict=True))
        )
        | parts.map(lambda part: (-part[0], -part[1]))
        | parts.map(lambda part: (call("max", part[0], 0.5), max(part[1], 0.5)))
    ),
    max_leaves=6,
)


@settings(max_examples=200)
@given(trees)
def test_the_brackets_shown_mean_what_was_computed(tree):
    expression, value = tree
    text = expression.write(TextWriter("en"), 17).replace("·", "*")
    assert eval(text) == pytest.approx(value, rel=1e-6, abs=1e-6)


def all_formats(working):
    return str(working), working.markdown(), working.latex(), working._repr_html_()


@pytest.mark.parametrize("kind", [cw.Mixture, cw.HMM])
@pytest.mark.parametrize(("family", "covariance"), KINDS)
@pytest.mark.parametrize("columns", [1, 3, 8])
def test_every_family_s_working_checks_and_is_translated(kind, family, covariance, columns):
    X = with_gaps(sticky_hmm(family, columns).sample(80, rng=columns).X)
    model = kind(2, family, covariance, random_state=0).fit(X)
    working = model.explain(X, "zh")
    assert working.check() >= 12
    assert all(text.count("。") > 12 for text in all_formats(working))
    assert set(re.findall("[A-Za-z]{4,}", str(working))) <= {"Viterbi", "Baum", "Welch", "Jensen", "iter"}


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    kind=st.sampled_from([cw.Mixture, cw.HMM, cw.KMeans]),
    family=st.sampled_from(KINDS),
    rows=st.integers(4, 40),
    columns=st.integers(1, 4),
    k=st.integers(1, 4),
    flaw=st.sampled_from(["none", "gaps", "repeats", "outlier", "twin column"]),
)
def test_the_working_checks_on_awkward_data(seed, kind, family, rows, columns, k, flaw):
    family = ("gaussian", "full") if kind is cw.KMeans else family
    X = sticky_hmm(family[0], columns).sample(rows, rng=seed).X
    if flaw == "gaps":
        X = np.vstack([with_gaps(X, 0.4, seed), X[:4]])
    elif flaw == "repeats":
        X[: rows // 2] = X[0]
    elif flaw == "outlier" and family[0] not in ("bernoulli", "categorical"):
        X[seed % rows] = 10**7
    elif flaw == "twin column":
        X = np.hstack([X, X[:, :1]])
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        model = (
            kind(k, random_state=seed) if kind is cw.KMeans else kind(k, *family, random_state=seed)
        ).fit(X)
        for rows_shown in X, X[-1:]:
            working = model.explain(rows_shown)
            assert working.check() > 0
            assert "NaN" not in str(working)


def test_the_check_sees_a_wrong_value_in_any_equation():
    X = sticky_hmm("gaussian").sample(60, rng=0).X
    for model in cw.Mixture(2, random_state=0), cw.HMM(2, random_state=0), cw.KMeans(2, random_state=0):
        for equation in model.fit(X).explain(X).equations():
            if isinstance(equation, Equation):
                assert not dataclasses.replace(equation, expression=equation.expression * 1.01).holds()


def test_results_have_working_that_outlives_a_refit():
    model, seen = weather(), ["walk", "shop", "clean"]
    path, forecast = model.viterbi(seen), model.forecast(seen, 20)
    before = str(path.explain()), str(forecast.explain())
    model.fit(seen * 5)
    assert (str(path.explain()), str(forecast.explain())) == before
    assert path.explain().check() == 7 and forecast.explain().check() == 3
    assert sticky_hmm("gamma", 1).forecast([1.0], 2).explain().check() == 3
    assert path.to_dict() == {
        "states": ["Sunny", "Rainy", "Rainy"],
        "log_probability": pytest.approx(math.log(0.01344)),
    }


@pytest.mark.parametrize("kind", [cw.Mixture, cw.HMM, cw.KMeans])
def test_a_large_model_s_working_stays_short(kind):
    X = np.random.default_rng(0).normal(size=(3000, 12))
    working = kind(40, n_init=1, max_iter=2, random_state=0).fit(X).explain(X)
    assert working.check() > 0
    assert len(str(working).splitlines()) < 400 and "30 of its 40" in str(working)


def test_a_fraction_is_not_written_twice():
    def shown(top, bottom):
        equation = Equation(symbol("p"), Number(top) / bottom, Fraction(top, bottom))
        return [side for _relation, side in equation.parts(TextWriter("en"))]

    assert shown(5, 6) == ["p", "5/6", "0.8333"]
    assert shown(-5, 6) == ["p", "-5/6", "-0.8333"]
    assert shown(2, 6) == ["p", "2 / 6", "1/3", "0.3333"]


def test_a_notebook_gets_the_font_only_where_something_must_stretch():
    plain, tall = cw.probability.bayes("0.4 0.6", "0.5 0.9").explain(), cw.linalg.eig("3 -1; -1 3").explain()
    assert "@font-face" in tall._repr_html_() and "@font-face" in plain.html()
    assert "@font-face" not in plain._repr_html_()


def test_in_a_terminal_names_are_written_alike_whatever_their_letters():
    written = [symbol("N_{#}", name).write(TextWriter("en"), 4) for name in ("rain", "cloudy", 12)]
    assert written == ["N[rain]", "N[cloudy]", "N₁₂"]
