"""Correlation of two columns and of sets, against SciPy, statsmodels, pingouin and enumeration."""

import json
import math
import pickle
import subprocess
import sys
from itertools import permutations, product

import numpy as np
import pandas as pd
import pingouin
import pytest
import scipy.stats as ss
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from pytest import approx
from statsmodels.multivariate.cancorr import CanCorr
from statsmodels.multivariate.manova import MANOVA

import chalkwork as cw
from chalkwork import stats

PEERS = {"pearson": ss.pearsonr, "spearman": ss.spearmanr, "kendall": ss.kendalltau}


def table(n, width=5, seed=0, shared=0.7):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        rng.normal(size=(n, width)) + shared * rng.normal(size=(n, 1)), columns=list("abcdefgh"[:width])
    )


@pytest.mark.parametrize("method", PEERS)
@pytest.mark.parametrize(("n", "decimals"), [(11, 9), (33, 9), (34, 9), (25, 0), (300, 1), (5000, 9)])
def test_as_scipy(method, n, decimals):
    x, y = table(n + 2, 2, n, 0.3).round(decimals).to_numpy(copy=True).T
    x[0] = y[1] = np.nan
    found, expected = stats.correlation(x, y, method), PEERS[method](x[2:], y[2:])
    assert (found.value, found.p_value) == approx((expected.statistic, expected.pvalue), rel=1e-9)
    assert (found.n_used, found.n_dropped, float(found)) == (n, 2, found.value)
    if method == "pearson":
        assert (found.effect.low, found.effect.high) == approx(expected.confidence_interval())


def test_four_concordant_pairs():
    for method in "spearman", "kendall":
        found = stats.correlation([1, 2, 3, 4], [2, 5, 7, 30], method)
        assert (found.value, found.p_value, found.exact) == (1, approx(2 / 24), True)
        assert np.isnan(found.effect.low)
    assert stats.correlation(range(10), range(10), "spearman").p_value == approx(2 / 3628800)


@pytest.mark.parametrize("seed", range(8))
def test_exact_p_values_by_enumeration(seed):
    x, y = np.random.default_rng(seed).integers(0, [[3, 100][seed % 2], [4, 100][seed // 4]], (7, 2)).T
    shuffled = np.array(list(permutations(ss.rankdata(y) - 4)))
    signs = np.sign(shuffled[:, None] - shuffled[:, :, None]) * np.sign(x - x[:, None])
    for method, scores in ("spearman", shuffled @ ss.rankdata(x)), ("kendall", signs.sum(axis=(1, 2))):
        assert stats.correlation(x, y, method).p_value == approx(np.mean(abs(scores) >= abs(scores[0])))
        for side, extreme in ("less", scores <= scores[0]), ("greater", scores >= scores[0]):
            assert stats.correlation(x, y, method, alternative=side).p_value == approx(extreme.mean())


@pytest.mark.parametrize("side", ["less", "greater"])
def test_one_sided(side):
    frame = table(40, shared=0.5)
    found = [stats.correlation(frame.a, frame.b, method, alternative=side) for method in PEERS]
    expected = [peer(frame.a, frame.b, alternative=side).pvalue for peer in PEERS.values()]
    found.append(stats.partial_correlation(frame, "a", "b", "c", alternative=side))
    expected.append(pingouin.partial_corr(frame, "a", "b", "c", alternative=side).iloc[0, -1])
    found.append(stats.correlation(frame.a > 0, frame.b > 0, alternative=side))
    expected.append(ss.fisher_exact(pd.crosstab(frame.a > 0, frame.b > 0), side).pvalue)
    found.append(stats.correlation(range(12), range(12), "spearman", alternative=side))
    expected.append(1 if side == "less" else 1 / math.factorial(12))
    assert [one.p_value for one in found] == approx(expected, rel=1e-9, abs=0)
    claim = "negatively" if side == "less" else "positively"
    assert all(one.explain().check() and claim in str(one.summary()) for one in found)
    with pytest.raises(cw.InputError, match="no sides"):
        stats.correlation(frame.a, list("abcd" * 10), alternative=side)


def test_biserial_correlations():
    x, y = table(40_000, 2, shared=1).to_numpy().T
    expected, passed = ss.pointbiserialr(x[:50] > 1, y[:50]), np.where(x > 1, "yes", "no").tolist()
    found = stats.correlation(y[:50], passed[:50], "point-biserial")
    assert (found.value, found.p_value) == approx(tuple(expected))
    assert stats.correlation(passed, y, "biserial").value == approx(0.5, abs=0.015)
    assert stats.correlation(passed[:50], y[:50], "biserial").p_value == approx(expected.pvalue)


def test_phi_and_cramers_v():
    frame = table(400, shared=0.4)
    a, b, c = frame.a > 0, frame.b < 0.3, frame.c.round().clip(-1, 1).astype(str)
    found = stats.correlation(a, b, "phi")
    assert found.value == approx(np.corrcoef(a, b)[0, 1])
    assert found.p_value == approx(ss.chi2_contingency(pd.crosstab(a, b), correction=False).pvalue)
    found = stats.correlation(c, a, "cramers_v")
    assert found.value == approx(ss.contingency.association(pd.crosstab(c, a)))
    assert found.p_value == approx(ss.chi2_contingency(pd.crosstab(c, a)).pvalue)
    tea = stats.correlation(list("mmmmtttt"), list("mmmtmttt"))
    assert (tea.value, tea.p_value, tea.exact) == (approx(0.5), approx(34 / 70), True)


def mixed(n=60):
    frame = table(n)
    return pd.DataFrame(
        {
            "size": frame.a,
            "mass": frame.b,
            "ill": frame.c > 0,
            "flag": (frame.d > 0) * 1.0,
            "grade": pd.cut(frame.e, [-9, -0.5, 0.5, 9], labels=["low", "mid", "high"]),
            "town": np.resize(["p", "q", "r"], n),
        }
    )


CHOICES = [
    ("size", "mass", "pearson"),
    ("size", "ill", "point_biserial"),
    ("flag", "mass", "point_biserial"),
    ("ill", "flag", "phi"),
    ("grade", "size", "spearman"),
    ("town", "ill", "cramers_v"),
    ("grade", "town", "cramers_v"),
    ("town", "size", "multiple"),
]


@pytest.mark.parametrize(("x", "y", "method"), CHOICES)
def test_auto_chooses_by_kind_and_says_why(x, y, method):
    frame = mixed()
    found, matrix = stats.correlation(frame[x], frame[y]), stats.correlation_matrix(frame, "auto")
    assert found.method == matrix.methods.loc[x, y] == method
    assert f"“{x}” holds" in str(found.summary())
    assert (matrix.matrix.loc[x, y], matrix.p_values.loc[x, y]) == approx((found.value, found.p_value))
    if method == "multiple":
        assert found.p_value == approx(ss.f_oneway(*(part for _town, part in frame.groupby(x)[y])).pvalue)
    if method == "spearman":
        assert found.value == approx(ss.spearmanr(frame[x].cat.codes, frame[y]).statistic)


@pytest.mark.parametrize("method", ["pearson", "spearman"])
@pytest.mark.parametrize("given", [["c"], ["c", "d", "e"]])
def test_partial_as_pingouin(method, given):
    frame = table(40)
    frame.iloc[3, 2] = np.nan
    found = stats.partial_correlation(frame, "a", "b", given, method)
    expected = pingouin.partial_corr(frame, "a", "b", given, method=method).iloc[0]
    assert (found.value, found.p_value, found.n_dropped) == approx((expected["r"], expected["p_val"], 1))


def test_sets_with_labels_and_a_redundant_column():
    frame = mixed().assign(twice=lambda f: 2 * f["flag"] + 1e9)
    fit = smf.ols("size ~ mass + town + flag", frame).fit()
    found = stats.multiple_correlation(frame, "size", ["mass", "town", "flag", "twice"])
    assert (found.r_squared, found.adjusted_r_squared, found.statistic, found.p_value) == approx(
        (fit.rsquared, fit.rsquared_adj, fit.fvalue, fit.f_pvalue)
    )
    partial = stats.partial_correlation(frame, "size", "mass", ["town", "flag", "twice"])
    assert (partial.statistic, partial.df) == approx((fit.tvalues["mass"], fit.df_resid))
    assert "count as 4" in str(found.explain())


def test_multiple_r_of_the_cars(shared):
    found = stats.multiple_correlation(shared("tables/mtcars.csv"), "mpg", ["wt", "hp"])
    assert found.r_squared == approx(0.8268, abs=5e-5)


@pytest.mark.parametrize("split", [2, 3, 4])
def test_canonical_as_statsmodels(split):
    frame = table(50, 6)
    x, y = frame.iloc[:, :split], frame.iloc[:, split:]
    found, expected = stats.canonical_correlation(frame, x.columns, y.columns), CanCorr(y, x)
    assert_allclose(found.correlations, expected.cancorr)
    tests = expected.corr_test().stats[["Wilks' lambda", "F Value", "Pr > F"]].astype(float)
    if split == 3:  # CanCorr's degrees of freedom are its MANOVA's only for sets of one size.
        assert_allclose(found.table[["wilks_lambda", "F", "p_value"]], tests)
    wilks = MANOVA(y, x.assign(one=1.0)).mv_test([("x", np.eye(split, split + 1))])["x"]["stat"].iloc[0]
    assert (found.statistic, found.p_value) == approx((wilks["F Value"], wilks["Pr > F"]))
    u, v = ((part / part.std()) @ weights for part, weights in ((x, found.x_weights), (y, found.y_weights)))
    assert_allclose(u.corrwith(v), found.correlations)
    assert_allclose(u.std(), 1)
    assert_allclose(y.corrwith(v[2]), found.y_loadings[2])


def test_kendalls_w():
    scores = table(12, 4).round()
    found, expected = stats.kendall_w(scores), ss.friedmanchisquare(*scores.to_numpy())
    assert (found.statistic, found.p_value, found.value) == approx((*expected, expected.statistic / 44))
    ranks = np.array([[1, 2, 3, 4], [1.5, 1.5, 4, 3], [2, 1, 3, 4]])
    spreads = np.array([np.var(sum(map(np.array, one))) for one in product(*map(permutations, ranks))])
    assert stats.kendall_w(ranks.T).p_value == approx(np.mean(spreads >= spreads[0] - 1e-9))


def _population(estimate):
    return estimate(table(200_000, seed=1, shared=1)).value


ESTIMATES = {
    "spearman": lambda f: stats.correlation(f.a, f.b, "spearman"),
    "kendall": lambda f: stats.correlation(f.a, f.b, "kendall"),
    "tied kendall": lambda f: stats.correlation(f.a > 0, f.b.round().clip(-1, 1), "kendall"),
    "coarse kendall": lambda f: stats.correlation(f.a > 1, f.a + f.b / 2 > 1.5, "kendall"),
    "coarse spearman": lambda f: stats.correlation(f.a > 0, f.a + f.b / 2 > 0, "spearman"),
    "biserial": lambda f: stats.correlation(f.a > 0.5, f.b, "biserial"),
    "phi": lambda f: stats.correlation(f.a > 0.5, f.b > 0.5, "phi"),
    "partial": lambda f: stats.partial_correlation(f, "a", "b", ["c", "d"]),
    "multiple": lambda f: stats.multiple_correlation(f, "a", ["b", "c", "d"]),
    "canonical": lambda f: stats.canonical_correlation(f, ["a", "b"], ["c", "d", "e"]),
    "w": stats.kendall_w,
}


@pytest.mark.parametrize("name", ESTIMATES)
def test_intervals_cover_the_truth(name):
    truth, frame = _population(ESTIMATES[name]), table(40 * 200, seed=2, shared=1)
    effects = [ESTIMATES[name](frame[start : start + 40]).effect for start in range(0, len(frame), 40)]
    held = [effect.low <= truth <= effect.high for effect in effects if abs(effect.value) < 1]
    assert 0.9 <= np.mean(held) <= 0.99


def test_the_conclusion_gives_the_direction():
    sex, smokes = list("ffffmmmm"), ["yes", "yes", "yes", "no", "no", "no", "no", "yes"]
    assert "“x” is m, “y” is no more often" in str(stats.correlation(sex, smokes).summary())
    assert "“y” is m, “x” tends to be higher" in str(stats.correlation(range(8), sex).summary())


def test_a_partial_direction_names_what_is_held_fixed():
    found = stats.partial_correlation(table(40), "a", "b", "c")
    assert "Among rows alike in c" in str(found.summary())


def test_doubts():
    x, y = table(40, 2, shared=0).to_numpy().T
    plain = str(stats.correlation(x, x + y).summary())
    assert not any(word in plain for word in ("bends", "not normal", "Without one"))
    assert "bends" in str(stats.correlation(x, x * x + y / 3).summary())
    outlier = str(stats.correlation([*x, 30], [*y, 30]).summary())
    assert f"r would be {ss.pearsonr(x, y).statistic:.4g}" in outlier and "not normal" in outlier
    assert "Welch" in str(stats.correlation(x > 0, np.where(x > 0, 9 * y, y)).summary())


def results():
    frame, few = mixed(), table(6).round(1)
    yield from (stats.correlation(frame[x], frame[y]) for x, y, _method in CHOICES)
    for method in PEERS:
        yield stats.correlation(frame["size"].round(), frame["mass"], method)
        yield stats.correlation(few.a, few.c, method)
        yield stats.correlation([1, 2, 3], [6, 4, 2], method)
        yield stats.correlation([1, 2, 3, 4, 5], [2, 1, 0, 1, 2], method)
        yield stats.correlation(frame["size"] * 1e200, frame["mass"] * 1e-200, method)
        yield stats.correlation(frame["size"] + 1e9, 3 * frame["size"], method)
        yield stats.correlation_matrix(few.assign(b=1, c=[1, 2, *[None] * 4]), method)
    yield stats.correlation(frame["size"] + 1e9, frame["ill"], "biserial")
    yield stats.correlation(frame["size"] > 0, np.sign(frame["size"]) + frame["mass"] / 9, "biserial")
    yield stats.correlation(list("aabb"), list("ccdd"))
    yield stats.partial_correlation(frame, "size", "mass", "flag")
    yield stats.partial_correlation(frame, "size", "grade", ["town", "mass"], "spearman")
    yield stats.multiple_correlation(frame, "size", ["mass", "town"])
    yield stats.multiple_correlation(few.assign(a=few.b + few.c), "a", ["b", "c"])
    yield stats.canonical_correlation(frame, ["size", "town"], ["mass", "flag"])
    yield stats.canonical_correlation(few.assign(a=few.b + few.c), "a", ["b", "c"])
    yield stats.kendall_w(few)
    yield stats.kendall_w(few[["a", "b"]])
    yield stats.kendall_w(table(30, 8))
    yield stats.correlation_matrix(frame, "auto")


def test_every_working_holds_in_both_languages():
    for result in pickle.loads(pickle.dumps(list(results()))):
        assert result.explain().check() > 0
        assert "Used" in result.summary().markdown() and "Used" not in result.explain("zh").latex()
        json.dumps(result.to_dict(), allow_nan=False)


def test_every_kind_of_picture():
    for result in {(type(one), one.method): one for one in results()}.values():
        assert result.plot("zh").axes


@pytest.mark.parametrize("method", [*PEERS, "partial", "multiple"])
def test_a_result_keeps_the_numbers_it_was_given(method):
    def seen(result):
        return str(result.explain()), result.plot().axes[0].collections[0].get_offsets().tolist()

    cells = table(9, 3).to_numpy(copy=True)
    named = dict(zip("abc", cells.T, strict=True))
    call = {
        "partial": lambda: stats.partial_correlation(named, "a", "b", "c"),
        "multiple": lambda: stats.multiple_correlation(named, "a", ["b", "c"]),
    }.get(method, lambda: stats.correlation(named["a"], named["b"], method))
    found, expected = call(), seen(call())
    cells[0] = 50
    assert seen(found) == expected


def test_ranks_in_perfect_order_have_the_chance_of_that_order():
    for x, p in (range(15), 2 / math.factorial(15)), ([0] * 39 + [1], 1 / 40), ([0, 1] * 10, 2 / 184756):
        assert stats.correlation(x, x, "spearman").p_value == approx(p, rel=1e-9, abs=0)
        matrix = stats.correlation_matrix({"x": x, "y": [-one for one in x]}, "spearman")
        assert matrix.p_values.loc["x", "y"] == approx(p, rel=1e-9, abs=0)


def test_typed_text_categoricals_and_the_largest_doubles():
    y, expected = [2, 1, 5, 7, 8], ss.pearsonr([2, -2, 0, 1, 0], [2, 1, 5, 7, 8]).statistic
    assert stats.correlation("2 -2 0 1 0", "2, 1, 5, 7, 8").value == approx(expected)
    assert stats.correlation([1e308, -1e308, 0, 5e307, 0], y).value == approx(expected)
    grades = pd.Categorical(["lo", "hi", "mid", "hi", "lo"], ["lo", "mid", "hi"], ordered=True)
    assert stats.correlation(grades, y).value == approx(ss.spearmanr(grades.codes, y).statistic)


def test_long_sets_as_statsmodels():
    frame = table(3000, 4) + 1e6
    for part in frame, frame.assign(b=frame.a + frame.b / 1e4):
        found = stats.canonical_correlation(part, ["a", "b"], ["c", "d"])
        assert_allclose(found.correlations, CanCorr(part[["a", "b"]], part[["c", "d"]]).cancorr, rtol=1e-8)


def test_an_r_below_chance_is_inside_its_interval():
    frame = table(30, 5, shared=0)
    frame["a"] = smf.ols("a ~ b + c + d + e", frame).fit().resid + frame.b / 100
    effect = stats.multiple_correlation(frame, "a", list("bcde")).effect
    assert effect.low == 0 < effect.value <= effect.high


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda f: stats.correlation([1, 2, None], [1, 2, 3]), "at least 3 rows"),
        (lambda f: stats.correlation([1, 2, 3], [1, 2]), "pair up"),
        (lambda f: stats.correlation([0.1] * 3, [1, 2, 3]), "“x” has one value"),
        (lambda f: stats.correlation([1, 2, np.inf], [1, 2, 3]), "Row 3"),
        (lambda f: stats.correlation(f.town, f.mass, "spearman"), "“town” holds labels"),
        (lambda f: stats.correlation(f.grade, f.mass, "biserial"), "just two values"),
        (lambda f: stats.correlation(f.town, f.ill, "phi"), "“town”"),
        (lambda f: stats.correlation(f.mass, f.ill, "cramers_v"), "“mass”"),
        (lambda f: stats.correlation(f.mass, f.ill, "best"), "choose from"),
        (lambda f: stats.correlation(f.mass, f.ill, confidence=95), "confidence"),
        (lambda f: stats.partial_correlation(f.assign(m=f.mass * 2), "size", "mass", "m"), "“mass” exactly"),
        (lambda f: stats.partial_correlation(f, "size", "mass", "mass"), "named twice"),
        (lambda f: stats.multiple_correlation(f, "size", []), "at least one"),
        (lambda f: stats.multiple_correlation(table(4), "a", list("bcde")), "at least 5 rows"),
        (lambda f: stats.canonical_correlation(f, "size", "weight"), "no column “weight”"),
        (lambda f: stats.correlation([*map(str, range(400))] * 2, range(800)), "limit is 300"),
        (lambda f: stats.correlation(list("12347"), list("21459")), "numbers as text"),
        (lambda f: stats.kendall_w({}), "two or more judges"),
        (lambda f: stats.kendall_w(f[["mass"]]), "two or more judges"),
        (lambda f: stats.kendall_w(np.ones((4, 3))), "one score"),
        (lambda f: stats.correlation_matrix(f), "“grade” holds labels"),
        (lambda f: stats.correlation_matrix(f[["mass"]]), "two columns"),
        (lambda f: stats.correlation_matrix(np.array([[1, 2], [np.inf, 3]])), "Row 2"),
        (lambda f: stats.correlation_matrix(np.ones((3, 5001))), "limit is 5000"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(cw.InputError, match=words):
        call(mixed())


def test_a_textbook_problem_compiles_nothing():
    program = """
import sys, chalkwork as cw
x, y = [1, 2, 3, 4, 5, 6], [2, 1, 4, None, 3, 9]
cw.stats.correlation(x, y), cw.stats.correlation(x, y, "spearman")
cw.stats.correlation_matrix({"x": x, "y": y})
assert "numba" not in sys.modules and "scipy.stats" not in sys.modules
assert abs(cw.stats.correlation(x, y, "kendall").value - 0.6) < 1e-15
from chalkwork.stats.association import loops
assert not loops.rerank.signatures and not loops.concordance.signatures
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_commands(chalkwork, tmp_path):
    frame = mixed().rename(columns={"size": "<b>$size$"})
    frame.to_csv("t.csv", index=False)
    found = chalkwork("stats correlation t.csv --columns Mass,grade --order low,mid,high --json")
    assert found["value"] == approx(ss.spearmanr(frame.mass, frame.grade.cat.codes).statistic)
    chalkwork("stats correlation t.csv --output pairs.csv --report all.html --lang zh")
    assert len(pd.read_csv("pairs.csv")) == 15 and "<b>$" not in (tmp_path / "all.html").read_text()
    assert "flag" in chalkwork("stats correlation t.csv --method kendall --json")["p_values"]
    assert "when holding town fixed" in chalkwork(
        "stats correlation t.csv --columns mass,flag --given town --explain"
    )
    multiple = chalkwork("stats multiple-correlation t.csv --response mass --predictors flag,town --json")
    canonical = chalkwork("stats canonical-correlation t.csv -x mass -y flag,town --json")
    assert (multiple["value"], multiple["p_value"]) == approx((canonical["value"], canonical["p_value"]))
    assert (
        chalkwork("stats kendall-w t.csv --columns mass,flag,grade --order low,mid,high --json")["df"] == 59
    )
    (tmp_path / "book.csv").write_text("x,y\n1,2\n2,1\n3,5\n4,4\n5,9\n")
    assert chalkwork("stats correlation book.csv --method spearman --json")["value"] == approx(0.8)
    assert "--columns" in chalkwork("stats correlation t.csv --given town", 2)
    assert "two columns" in chalkwork("stats correlation t.csv --columns mass", 2)
    assert "--order" in chalkwork("stats correlation t.csv --columns mass,grade --order low,high", 2)
    assert "--method" in chalkwork("stats correlation t.csv --method best", 2)
