import json
from itertools import product

import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oneway import anova_oneway

import chalkwork as cw
from chalkwork.stats.linear import studentized


def experiment(seed, levels=(2, 3, 2), rows=70):
    """Unbalanced, with no empty cell."""
    rng, cells = np.random.default_rng(seed), np.array(list(product(*map(range, levels))))
    cells = np.vstack([cells, cells[rng.integers(len(cells), size=rows)]])
    frame = pd.DataFrame(cells, columns=list("abc")[: len(levels)])
    return frame.assign(y=rng.normal(size=len(cells)) + frame.a * (1 + cells[:, -1]) / 2)


def nested():
    y = np.random.default_rng(0).normal(size=24)
    return pd.DataFrame({"g": np.repeat(["p", "q"], 12), "s": np.repeat(list("uvwxyz"), 4), "y": y})


@pytest.mark.parametrize("decimals", [2, 17])
def test_many_rows_with_text_levels(decimals):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"g": rng.choice(["b", "a", "é", None], 200_000), "y": rng.normal(size=200_000)})
    frame = frame.astype({"g": "string"}).round(decimals).sort_values("g")
    result = cw.stats.anova(frame, "y", "g")
    assert result.statistic == pytest.approx(stats.f_oneway(*(y for _g, y in frame.groupby("g").y))[0], 1e-9)
    assert result.compare().means == pytest.approx(frame.groupby("g").y.mean().to_dict(), 1e-9)


def test_published_results(shared):
    plants = shared("tables/plantgrowth.csv")
    plain, welch = (cw.stats.anova(plants, "weight", "group", welch=welch) for welch in (False, True))
    assert_allclose([plain.statistic, *plain.df, plain.p_value], [4.8461, 2, 27, 0.01591], rtol=3e-4)
    assert_allclose([welch.statistic, *welch.df, welch.p_value], [5.181, 2, 17.128, 0.01739], rtol=3e-4)
    table = cw.stats.anova(shared("tables/warpbreaks.csv"), "breaks", ["wool", "tension"]).table
    assert table.index.tolist() == ["wool", "tension", "wool:tension", "residual"]
    assert_allclose([*table.F[:3], *table.iloc[3, :2]], [3.7653, 8.4980, 4.1891, 5745.1, 48], rtol=2e-5)
    moore = shared("tables/moore.csv"), "conformity", ["fcategory", "partner.status"]
    assert_allclose(cw.stats.anova(*moore).table.sum_sq, [11.61, 212.21, 175.49, 817.76], atol=0.005)
    assert_allclose(cw.stats.anova(*moore, type=3).table.sum_sq, [36.0, 239.6, 175.5, 817.8], atol=0.05)


@pytest.mark.parametrize("kind", [1, 2, 3])
@pytest.mark.parametrize(
    ("interactions", "formula"), [(True, "{a}*{b}*{c}"), (False, "{a}+{b}+{c}"), (["b:c"], "{a}+{b}*{c}")]
)
def test_it_agrees_with_statsmodels(kind, interactions, formula):
    frame = experiment(kind)
    peer = smf.ols("y ~ " + formula.format(**{name: f"C({name}, Sum)" for name in "abc"}), frame).fit()
    expected = sm.stats.anova_lm(peer, typ=kind).drop("Intercept", errors="ignore")
    result = cw.stats.anova(frame, "y", ["a", "b", "c"], kind, interactions=interactions)
    assert_allclose(
        result.table[["sum_sq", "df", "F", "p_value"]], expected[["sum_sq", "df", "F", "PR(>F)"]], 1e-8
    )
    assert_allclose([result.statistic, result.r_squared], [peer.fvalue, peer.rsquared])
    assert result.explain().check()


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_type_three_does_not_depend_on_the_names_of_levels(names):
    rows = [
        (a, b, 10 + 6 * (a == b == names[0]) + error) for a, b, error in product(names, names, (-1, 0, 1))
    ]
    table = cw.stats.anova(pd.DataFrame(rows, columns=["a", "b", "y"]), "y", ["a", "b"], 3).table
    assert_allclose(table[["F", "p_value"]][:3], [[27, 0.000826]] * 3, rtol=1e-3)


@pytest.mark.parametrize("kind", [1, 2, 3])
@pytest.mark.parametrize("factors", [["g", "s"], ["s", "g"]])
def test_nested_factors_have_degrees_of_freedom_by_rank(kind, factors):
    frame = nested()
    result = cw.stats.anova(frame, "y", factors, kind)
    assert result.table.df.to_dict() == {"g": 1, "s": 4, "residual": 18}
    outer, inner = (frame.groupby(name).y.transform("mean") for name in "gs")
    gaps = outer - frame.y.mean(), inner - outer, frame.y - inner
    assert_allclose(result.table.sum_sq, [gap @ gap for gap in gaps])
    assert "s is nested in g" in str(result.summary())
    assert_allclose(list(result.compare("g").means.values()), outer.unique())
    assert_allclose(list(result.compare("s").means.values()), inner.unique())


def test_an_empty_cell():
    frame = experiment(0, (2, 3)).query("a + b < 3")
    results = [cw.stats.anova(frame, "y", ["a", "b"], kind) for kind in (1, 2, 3)]
    assert all(result.table.df.tolist() == [1, 2, 1, len(frame) - 5] for result in results)
    left = [smf.ols(f"y ~ {terms}", frame).fit().ssr for terms in ("C(b)", "C(a) + C(b)")]
    assert results[1].table.sum_sq["a"] == pytest.approx(left[0] - left[1])
    # Type III compares the levels of a over the levels of b that both have, weighted alike.
    cells, signs = frame.query("b < 2").groupby(["a", "b"]).y, np.array([1, 1, -1, -1])
    assert results[2].table.sum_sq["a"] == pytest.approx(
        (signs @ cells.mean()) ** 2 / (1 / cells.size()).sum()
    )
    renamed = cw.stats.anova(frame.assign(a=-frame.a, b=(frame.b + 1) % 3), "y", ["a", "b"], 3)
    assert_allclose(renamed.table, results[2].table)
    with pytest.raises(cw.InputError, match="Empty cells leave some means"):
        results[0].compare("a")


def test_one_row_a_cell_takes_the_interaction_as_error():
    result = cw.stats.anova(experiment(0, (3, 2000), 0), "y", ["a", "b"])
    assert result.table.df.tolist() == [2, 1999, 3998] and "too few repeats to test a:b" in result.notes[0]


@pytest.mark.parametrize("seed", range(3))
def test_one_way_with_gaps(seed):
    frame = experiment(seed, (5,)).astype(float)
    frame.iloc[[7, 9], [0, 1]] = [[np.nan, 1], [1, np.nan]]
    groups = [y for _a, y in frame.dropna().groupby("a").y]
    for welch, peer in (False, stats.f_oneway(*groups)), (True, anova_oneway(groups)):
        result = cw.stats.anova(pl.DataFrame(frame.to_dict("list")), "y", "a", welch=welch)
        assert_allclose([result.statistic, result.p_value], [peer.statistic, peer.pvalue])
        assert (result.n_used, result.n_dropped) == (73, 2)
    ours, peer = cw.stats.tukey(frame, "y", "a").table, stats.tukey_hsd(*groups)
    theirs = peer.statistic, *peer.confidence_interval()[:2], peer.pvalue
    assert_allclose(ours.iloc[:, :4].T, [square[ours.level, ours.against] for square in theirs], atol=1e-7)


@pytest.mark.parametrize("shift", [0, 3, 300])
def test_an_effect_s_interval_inverts_the_noncentral_f(shift):
    frame = experiment(1, (4,))
    result = cw.stats.anova(frame.assign(y=frame.y + shift * frame.a), "y", "a")
    ends = np.array([result.effects["a"].low, result.effects["a"].high])
    assert_allclose(
        stats.ncf.cdf(result.statistic, *result.df, len(frame) * ends / (1 - ends)), [0.975, 0.025], 1e-5
    )
    assert result.effects["a"].value == result.r_squared


def test_comparisons_use_the_fitted_model_s_error():
    frame = pd.DataFrame(product(range(3), range(3), range(2)), columns=["dose", "block", "repeat"])
    frame["y"] = frame.dose + 20 * frame.block + np.random.default_rng(0).normal(0, 0.2, 18)
    assert cw.stats.tukey(frame, "y", "dose", "block").table.p_value.max() < 1e-4
    alone = cw.stats.tukey(frame, "y", "dose")
    assert alone.table.p_value.min() > 0.9 and "Name any blocks" in str(alone.summary())


@pytest.mark.parametrize("method", ["lsd", "bonferroni", "holm"])
@pytest.mark.parametrize("sign", "+*")
def test_comparisons_of_unbalanced_marginal_means(method, sign):
    frame = experiment(2, (4, 3))
    peer = smf.ols(f"y ~ C(a) {sign} C(b, Sum)", frame).fit()
    result = cw.stats.tukey(frame, "y", "a", ["b"], method=method, interactions=sign == "*")
    table, picks = result.table, np.eye(len(peer.params))[:4] * (np.arange(4) > 0)[:, None]
    tests = peer.t_test(picks[table.level] - picks[table.against])
    assert_allclose(table[["difference", "standard_error"]].T, [tests.effect, tests.sd])
    assert_allclose(
        table.p_value, tests.pvalue if method == "lsd" else multipletests(tests.pvalue, method=method)[1]
    )
    assert_allclose(table[["low", "high"]], tests.conf_int(0.05 if method == "lsd" else 0.05 / 6))
    assert result.means[0] == pytest.approx(peer.params.iloc[0]) and result.explain().check()


@pytest.mark.parametrize("df", [1, 4, 90, 10**7])
def test_the_studentized_range_in_far_tails(df):
    q = np.array([0, 1, 12.0, 45])
    assert_allclose(np.exp(studentized.log_survival(q, 2, df)), 2 * stats.t.sf(q / 2**0.5, df), rtol=1e-10)
    assert studentized.critical(0.05, 10, df) == pytest.approx(
        stats.studentized_range.isf(0.05, 10, df), rel=1e-6
    )


@pytest.mark.parametrize("q", [5, 15, 40])
def test_three_means_against_their_closed_form(q):
    # Their range is r·√2·cos θ, with θ uniform within 30° and r² / 2 exponential.
    exact = (
        6
        / mpmath.pi
        * mpmath.quad(
            lambda t: ((1 + q**2 / (180 * mpmath.cos(t) ** 2)) / (1 + q**2 / 180)) ** -45, [0, mpmath.pi / 6]
        )
    )
    expected = float(mpmath.log(exact)) - 45 * np.log1p(q**2 / 180)
    assert studentized.log_survival(np.array([q]), 3, 90)[0] == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({"y": 1.0}, {}, "exactly"),
        ({"s": range(24)}, {"factors": "s"}, "exactly"),
        ({"g": "p"}, {}, "two levels"),
        ({"y": np.nan}, {}, "two levels"),
        ({"y": ["word", *range(23)]}, {}, "Row 1 of column “y”"),
        ({"s": np.repeat([1, 2], 12)}, {}, "same way"),
        ({}, {"factors": ["g", "y"]}, "none the response"),
        ({}, {"factors": "t"}, "no column “t”"),
        ({}, {"type": 4}, "type"),
        ({}, {"welch": True}, "one factor"),
        ({}, {"interactions": ["g:t"]}, "must join factors"),
        ({"s": ["lone", *"a" * 23]}, {"factors": "s", "welch": True}, "“lone” has not"),
    ],
)
def test_bad_input_is_named(change, settings, message):
    with pytest.raises(cw.InputError, match=message):
        cw.stats.anova(nested().assign(**change), "y", **{"factors": ["g", "s"], **settings})


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_working_in_every_format(lang):
    frame = experiment(0, (3, 2)).rename(columns={"a": "<i>$a_#"})
    both = cw.stats.anova(frame, "y", ["<i>$a_#", "b"], 3)
    one, welch = (cw.stats.anova(frame, "y", "<i>$a_#", welch=welch) for welch in (False, True))
    for result in both, one, welch, both.compare():
        working = result.report(lang)
        assert working.check() > 5 and working.markdown() and working.latex() and "<i>" not in working.html()
        assert json.dumps(result.to_dict(), allow_nan=False) and "n_used=76" in repr(result)


def test_commands(chalkwork):
    frame = experiment(0, (3, 2))
    frame.to_csv("plots.csv", index=False)
    found = chalkwork("stats anova plots.csv --response Y --factors a,b --type 3 --interactions A:b --json")
    assert found["table"]["a:b"]["F"] == pytest.approx(
        cw.stats.anova(frame, "y", ["a", "b"], 3).table.F["a:b"]
    )
    found = chalkwork("stats tukey plots.csv --response y --factor a --others b --interactions none --json")
    assert (found["df"], len(found["table"]), found["n_dropped"]) == (72, 3, 0)
    assert "Λ" in chalkwork("stats anova plots.csv --response y --factors a --welch --explain --lang zh")
    assert "--method" in chalkwork("stats tukey plots.csv --response y --factor a --method best", status=2)
