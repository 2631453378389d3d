"""The tests against SciPy, brute force and published figures."""

import itertools
import json
import math
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats as peer

import chalkwork as cw
from chalkwork import stats
from chalkwork.stats.significance import exact
from chalkwork.stats.significance.intervals import chi2_noncentralities, t_noncentralities
from chalkwork.stats.significance.ranking import rank

SIDES = ("two-sided", "less", "greater")


def drawn(seed, *sizes, digits=9):
    rng = np.random.default_rng(seed)
    return [(rng.normal(0.4 * k, 1 + k, n)).round(digits) for k, n in enumerate(sizes)]


def agree(ours, theirs, rel=1e-9):
    assert (ours.statistic, ours.p_value) == approx((theirs.statistic, theirs.pvalue), rel=rel, abs=1e-12)
    assert ours.explain().check() >= 1


def test_published_welch(shared):
    table = shared("tables/toothgrowth.csv")
    found = stats.t_test(table["len"], by=table["supp"])
    assert (found.statistic, found.df, found.p_value) == approx((1.9153, 55.309, 0.06063), rel=1e-4)


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("sizes", [(2, 2), (5, 9), (200, 31)])
def test_t_tests(side, sizes):
    x, y = drawn(1, *sizes)
    for pooled in False, True:
        found = stats.t_test(x, y, pooled=pooled, alternative=side)
        agree(found, peer.ttest_ind(x, y, equal_var=pooled, alternative=side))
        interval = peer.ttest_ind(x, y, equal_var=pooled).confidence_interval()
        assert (found.estimate.low, found.estimate.high) == approx(interval)
        figures = [stats.Summary(one.mean(), one.std(ddof=1), len(one)) for one in (x, y)]
        assert stats.t_test(*figures, pooled=pooled, alternative=side).p_value == approx(found.p_value)
    agree(stats.t_test(x, mean="1/4", alternative=side), peer.ttest_1samp(x, 0.25, alternative=side))
    agree(
        stats.t_test(x, y, mean=1, alternative=side),
        peer.ttest_ind(x - 1, y, equal_var=False, alternative=side),
    )
    n = min(sizes)
    agree(stats.t_test(x[:n], y[:n], True, alternative=side), peer.ttest_rel(x[:n], y[:n], alternative=side))


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_extreme_units(unit):
    x, y = drawn(2, 8, 9)
    for test in stats.t_test, stats.equal_variances, lambda x, _y: stats.normality(x):
        assert test(x * unit, y * unit).p_value == approx(test(x, y).p_value)


@pytest.mark.parametrize(("t", "df"), [(1.9, 55.3), (-8, 2), (0, 1), (150, 30), (201, 30), (-300, 5000)])
def test_the_noncentral_t_interval(t, df):
    assert peer.nct.cdf(t, df, t_noncentralities(t, df, 0.95)) == approx([0.975, 0.025], abs=1e-4)


@pytest.mark.parametrize(("x", "df"), [(20, 3), (900, 40), (2e5, 4)])
def test_the_noncentral_chi2_interval(x, df):
    assert peer.ncx2.cdf(x, df, chi2_noncentralities(x, df, 0.9)) == approx([0.95, 0.05], abs=5e-4)


def test_a_huge_effect_is_quick_and_cohens_d_is_pooled():
    x, y = drawn(3, 3, 4)
    assert 0 < (far := stats.t_test(x + 1e9, y).effect).low < far.value < far.high
    pooled = math.sqrt((2 * x.var(ddof=1) + 3 * y.var(ddof=1)) / 5)
    assert stats.t_test(x, y, pooled=True).effect.value == approx((x.mean() - y.mean()) / pooled)


def test_z_tests():
    one = stats.z_test(stats.Summary(103, 15, 100), mean=100)
    assert (one.statistic, one.p_value, one.estimate.low) == approx((2, 0.04550026, 103 - 1.959964 * 1.5))
    assert stats.z_test([1, 2, 3, 6], [0], sd=[6, 4]).statistic == approx(3 / 5)
    assert [a.instead for a in stats.z_test([1, 2, 3, 6]).assumptions if a.holds is False] == ["t_test"]


def test_proportions():
    one = stats.proportion_test(60, trials=100)
    assert (one.statistic, one.p_value) == approx((2, 0.04550026))
    assert (one.estimate.low, one.estimate.high) == approx(
        peer.binomtest(60, 100).proportion_ci(method="wilson")
    )
    two = stats.proportion_test(56, 48, trials=(70, 80))
    assert two.p_value == approx(peer.chi2_contingency([[56, 14], [48, 32]], correction=False).pvalue)
    # From statsmodels' confint_proportions_2indep, with method="newcomb".
    assert (two.estimate.low, two.estimate.high) == approx((0.0524, 0.3339), abs=5e-5)
    outcomes, groups = np.repeat(["yes", "no", "yes", "no"], [56, 14, 48, 32]), ["a"] * 70 + ["b"] * 80
    assert stats.proportion_test(outcomes, by=groups).statistic == two.statistic
    assert stats.proportion_test(outcomes, by=groups, success="no").statistic == approx(-two.statistic)
    assert stats.proportion_test([True, False, True, None]).successes == [2]
    assert stats.proportion_test([0, 0, 0]).successes == [0]


@pytest.mark.parametrize("n", [3, 4, 5, 6, 11, 12, 300, 5001])
def test_normality(n):
    x = np.random.default_rng(n).gamma(30, size=n)
    agree(stats.normality(x), (peer.shapiro if n <= 5000 else peer.jarque_bera)(x), 1e-6)


def test_equal_variances():
    groups = drawn(4, 7, 20, 2, 13, digits=1)
    agree(stats.equal_variances(*groups), peer.levene(*groups))


def test_assumptions_name_the_test_to_use():
    def instead(test):
        return {one.instead for one in test.assumptions if one.holds is False}

    scores = peer.norm.ppf(np.arange(0.5, 20) / 20)
    skewed = np.exp(1.5 * scores)
    assert instead(stats.t_test(scores, 9 * scores)) == set()
    assert instead(stats.t_test(scores, 9 * scores, pooled=True)) == {"t_test"}
    assert instead(stats.t_test(stats.Summary(0, 1, 20), stats.Summary(0, 9, 20), pooled=True)) == {"t_test"}
    assert instead(stats.t_test(skewed, scores)) == {"mann_whitney"}
    assert instead(stats.t_test(skewed)) == {"wilcoxon"}
    assert instead(stats.t_test(np.tile(skewed, 100))) == set()
    assert instead(stats.wilcoxon(np.tile(skewed, 5))) == {"proportion_test"}
    assert instead(stats.proportion_test(1, 5, trials=8)) == {"fisher_test"}
    assert instead(stats.chi2_test("3 1; 1 3", exact=False)) == {"exact"}
    assert "may mislead" in str(stats.t_test(skewed).summary())


def test_ranks():
    for x in (*drawn(5, 50, 1, digits=0), *drawn(5, 50)):
        assert rank(x).ranks.tolist() == peer.rankdata(x).tolist()


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("digits", [0, 9])
def test_mann_whitney_and_wilcoxon(side, digits):
    every = peer.PermutationMethod(n_resamples=np.inf)
    for sizes, method in ((4, 6), every), ((7, 3), every), ((1, 4), "exact"), ((60, 45), "asymptotic"):
        x, y = drawn(6, *sizes, digits=9 if method == "exact" else digits)
        agree(
            stats.mann_whitney(x, y, alternative=side),
            peer.mannwhitneyu(x, y, alternative=side, method=method),
        )
    for n, method in (8, every), (90, "asymptotic"):
        x, y = drawn(7, n, n, digits=digits)
        found, expected = (
            stats.wilcoxon(x, y, alternative=side),
            peer.wilcoxon(x, y, "wilcox", True, side, method),
        )
        assert found.p_value == approx(expected.pvalue) and found.explain().check()
        assert found.statistic == peer.wilcoxon(x, y, alternative="greater", method="asymptotic").statistic


def test_exact_ranks_at_the_largest_default_sizes():
    x, y = drawn(8, 25, 25)
    agree(stats.mann_whitney(x, y), peer.mannwhitneyu(x, y, method="exact"))
    both = np.append(x, y)
    assert stats.wilcoxon(both).p_value == approx(peer.wilcoxon(both, method="exact").pvalue)


def test_differences_that_only_rounding_parts_are_tied():
    x, y = np.array([[3, 2, 7, 12, 9, 5], [2, 1, 8, 11, 6, 3]])
    whole, tenths = stats.wilcoxon(x, y, median=2), stats.wilcoxon(x / 10, y / 10, median=0.2)
    assert (tenths.statistic, tenths.p_value, tenths.n_zero) == (whole.statistic, whole.p_value, 1)


@pytest.mark.parametrize("digits", [0, 9])
def test_kruskal_wallis(digits):
    large = drawn(9, 12, 30, 8, digits=digits)
    agree(stats.kruskal_wallis(*large), peer.kruskal(*large))
    small = drawn(9, 3, 2, 3, digits=digits)
    ranks = peer.rankdata(np.concatenate(small))[list(itertools.permutations(range(8)))]
    spread = np.add.reduceat(ranks, [0, 3, 5], axis=1) ** 2 @ [1 / 3, 1 / 2, 1 / 3]
    found = stats.kruskal_wallis(*small)
    assert (found.p_method, found.p_value) == ("exact", approx((spread >= spread[0] - 1e-9).mean()))
    assert found.explain().check()


def test_chi2():
    table = np.random.default_rng(0).integers(8, 40, (3, 4))
    agree(stats.chi2_test(table), peer.chi2_contingency(table))
    assert stats.chi2_test(table).effect.value == approx(peer.contingency.association(table))
    agree(stats.chi2_test(table[:2, :2]), peer.chi2_contingency(table[:2, :2], correction=False))
    peas = [315, 108, 101, 32]
    agree(stats.chi2_fit(peas, "9 3 3 1"), peer.chisquare(peas, np.array([9, 3, 3, 1]) * 556 / 16))
    agree(stats.chi2_fit(peas, estimated=1), peer.chisquare(peas, ddof=1))


@pytest.mark.parametrize(
    "table", [[[3, 1], [1, 3]], [[8, 2], [1, 5]], [[0, 4], [5, 0]], [[2, 90000], [9, 80000]]]
)
def test_fisher_takes_over(table):
    for side in SIDES:
        found = stats.fisher_test(table, alternative=side)
        assert found.p_value == approx(peer.fisher_exact(table, side).pvalue) and found.explain().check()
    interval = peer.contingency.odds_ratio(table).confidence_interval()
    assert (found.estimate.low, found.estimate.high) == approx(interval, rel=1e-5)
    small = peer.contingency.expected_freq(table).min() < 5
    assert (stats.chi2_test(table).p_value == stats.fisher_test(table).p_value) == small


def test_larger_exact_tables_against_every_arrangement():
    x, y = [0, 0, 0, 1, 1, 2, 2, 2], (0, 0, 1, 1, 1, 2, 2, 0)
    tables = Counter(tuple(sorted(zip(x, order, strict=True))) for order in itertools.permutations(y))
    seen = tables[tuple(sorted(zip(x, y, strict=True)))]
    assert stats.chi2_test(x, y).p_value == approx(sum(n for n in tables.values() if n <= seen) / 40320)
    table = np.array([[1, 3, 10, 6], [2, 3, 10, 7], [1, 6, 14, 12], [0, 1, 9, 11]])
    job, random = stats.chi2_test(table), peer.random_table(table.sum(axis=1), table.sum(axis=0), seed=0)
    expected = np.mean(random.logpmf(random.rvs(20_000)) <= random.logpmf(table) + 1e-7)
    assert (job.p_method, job.p_value) == ("simulated", approx(expected, abs=0.015))


def test_exact_fit_against_every_outcome():
    shares, seen = np.array([0.5, 0.2, 0.2, 0.1]), [1, 4, 0, 2]
    every = np.array([row for row in itertools.product(range(8), repeat=4) if sum(row) == 7])
    far = ((every - 7 * shares) ** 2 / shares).sum(axis=1) >= ((seen - 7 * shares) ** 2 / shares).sum() - 1e-9
    assert stats.chi2_fit(seen, shares).p_value == approx(peer.multinomial.pmf(every[far], 7, shares).sum())
    assert stats.chi2_fit([2, 2, 2]).p_value == approx(1)


def test_simulation_agrees_with_counting(monkeypatch):
    def tests():
        groups = drawn(1, 4, 3, 4, digits=0)
        return (
            stats.chi2_test("4 1 0; 2 3 1; 1 2 4"),
            stats.chi2_fit([6, 1, 2]),
            stats.kruskal_wallis(*groups),
        )

    counted = tests()
    monkeypatch.setattr(exact, "_MOST_WORK", 1)
    for one, other in zip(counted, tests(), strict=True):
        assert (one.p_method, other.p_method) == ("exact", "simulated")
        assert other.p_value == approx(one.p_value, abs=0.01) and "at random" in str(other.summary())
        assert other.report().html()


def test_intervals_of_rank_effects_cover_the_truth():
    rng = np.random.default_rng(0)
    for shift in 0, 1.5:
        rows = rng.normal(size=(200, 2, 30))
        won = [stats.mann_whitney(x + shift, y).effect for x, y in rows]
        signed = [stats.wilcoxon(x + shift / 2).effect for x, _y in rows]
        truth = peer.norm.cdf(shift / math.sqrt(2))
        assert np.mean([one.low <= truth <= one.high for one in won]) > 0.92
        assert np.mean([one.low <= 2 * truth - 1 <= one.high for one in signed]) > 0.92


def test_a_rare_outcome_gets_an_exact_p():
    for rest in 300, 3000:  # The one 1 falls among the ten with chance 10/n.
        samples, chance = ([0] * rest, [0] * 9 + [1]), 10 / (rest + 10)
        for found in stats.mann_whitney(*samples, alternative="less"), stats.kruskal_wallis(*samples):
            assert found.p_value == approx(chance) and found.explain().check()
        assert stats.mann_whitney(*samples[::-1]).p_value == approx(2 * chance)


@pytest.mark.parametrize(
    ("draw", "truth"),
    [
        (lambda rng: stats.z_test(rng.normal(2, 1, 100)), 2),
        (lambda rng: stats.mann_whitney(rng.normal(0, 5, 15), rng.normal(0, 1, 150)), 0.5),
        (lambda rng: stats.mann_whitney(rng.random(400) < 0.05, rng.random(100) < 0.45), 0.3),
        (lambda rng: stats.chi2_fit(rng.multinomial(600, [0.9, 0.1]), [99, 1]), 0.09 / math.sqrt(0.0099)),
    ],
)
def test_intervals_cover_far_from_the_null_hypothesis(draw, truth):
    rng = np.random.default_rng(1)
    effects = [draw(rng).effect for _ in range(300)]
    assert np.mean([one.low <= truth <= one.high for one in effects]) > 0.91


def test_heavy_tails_are_not_taken_for_skew():
    samples = np.random.default_rng(2).standard_t(3, (200, 100))
    assert np.mean([stats.wilcoxon(x).assumptions[1].holds for x in samples]) > 0.9
    assert not any(stats.wilcoxon(np.exp(x.clip(-3, 3))).assumptions[1].holds for x in samples[:20])


def test_ordered_labels_are_ranked_by_their_order():
    scale, x, y = np.array(["poor", "fair", "good", "fine"]), [0, 0, 1, 3, 1, 0], [2, 3, 3, 1, 2]
    a, b = (pd.Categorical(scale[codes], scale, ordered=True) for codes in (x, y))
    both = pd.concat([pd.Series(a), pd.Series([None, *b], dtype=b.dtype)])
    by, expected = [1] * 6 + [2] * 6, peer.mannwhitneyu(x, y, method="asymptotic")
    for given, split in ((a, b), None), (({"a": a, "b": b},), None), ((both,), by):
        agree(stats.mann_whitney(*given, by=split, exact=False), expected)
    agree(found := stats.kruskal_wallis(a, b, exact=False), peer.kruskal(x, y))
    assert "poor, fair, good, fine" in str(found.explain())
    for other in list(b), b.reorder_categories(scale[::-1]), b.as_unordered():
        with pytest.raises(cw.InputError, match="one order"):
            stats.mann_whitney(a, other)


def test_a_category_that_never_came_up_counts_against_the_fit():
    rolls = pd.Series(pd.Categorical([1, 2, 3, 4, 5] * 12, range(1, 7)))
    agree(stats.chi2_fit(rolls), peer.chisquare([12] * 5 + [0]))
    assert stats.chi2_fit(rolls, dict.fromkeys(range(1, 6), 1)).statistic == 0


def test_rounding_ties_single_precision_and_does_not_chain():
    x, y = np.array([[3, 2, 7, 12, 9], [2, 1, 8, 11, 6]])
    assert stats.wilcoxon(np.float32(x / 10), np.float32(y / 10)).statistic == 2.5 * 3 + 5
    x, y = 1e12 + np.random.default_rng(0).normal(0, 0.01, (2, 2000))
    kept = np.abs(x - y) > 8.9e-4  # Smaller differences count as 0.
    expected = peer.wilcoxon(x[kept], y[kept], alternative="greater")
    assert stats.wilcoxon(x[kept], y[kept]).statistic == approx(expected.statistic, rel=1e-4)


def test_huge_counts():
    table = [[10**12, 10**12], [10**12, 10**12 + 10**7]]
    agree(stats.chi2_test(table), peer.chi2_contingency(table, correction=False), 1e-6)


def test_gaps_and_forms_of_input():
    frame = pd.DataFrame({"v": [1, 4, None, 2, 8, 9, 7, 5], "g": [*"aaaabb", None, "b"]})
    long = stats.t_test(frame.v, by=frame.g)
    assert (long.n_used, long.n_dropped, long.groups) == (6, 2, ["a", "b"])
    for other in stats.t_test("1 4 2", [8, np.nan, 9, 5]), stats.t_test({"a": [1, 4, 2], "b": [8, 9, 5]}):
        assert other.p_value == approx(long.p_value)
    paired = stats.t_test([1, 2, None, 5], [3, 3, 3, 9], paired=True)
    assert (paired.n_used, paired.n_dropped) == (3, 1)
    assert stats.t_test({"a": [1, 2, 5], "b": [3, 3, 9]}, paired=True).p_value == paired.p_value
    assert stats.chi2_fit({"AA": 25, "aa": 25, "Aa": 50}, "1 1 2").statistic == 0
    penguins = cw.examples.load("penguins")
    labels = stats.chi2_test(penguins.species, penguins.sex)
    crossed = pd.crosstab(penguins.species, penguins.sex)
    for other in crossed, crossed.reset_index(), penguins[["species", "sex"]], crossed.assign(none=0):
        assert stats.chi2_test(other).p_value == approx(labels.p_value)
    assert labels.n_dropped == 11
    unseen = stats.chi2_fit(penguins.sex, {"male": 2, "other": 1, "female": 2})
    assert unseen.observed.tolist() == [168, 0, 165]
    assert stats.chi2_fit(penguins.sex.value_counts()).p_value == approx(stats.chi2_fit(penguins.sex).p_value)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: stats.t_test([1]), "at least 2"),
        (lambda: stats.t_test([0.1] * 3, [0.7] * 3), "do not vary"),
        (lambda: stats.t_test([0.3, 0.2, 0.8], [0.2, 0.1, 0.7], paired=True), "do not vary"),
        (lambda: stats.t_test([0.1 + 0.2, 0.3, 0.3]), "do not vary"),
        (lambda: stats.t_test(None, [1, 2]), "x must be"),
        (lambda: stats.z_test([1, 2, 3], [1]), "at least 2"),
        (lambda: stats.proportion_test([[1], [2, 3]], trials=5), "whole number"),
        (lambda: stats.chi2_test({"a": [3, 4], "b": [5, None]}), "Row 2 of column “b” is empty"),
        (lambda: stats.chi2_test({}), "table must"),
        (lambda: stats.chi2_test(pd.DataFrame({"a": [1, 2] * 5, "b": [1, 2] * 5})), "two of its columns"),
        (lambda: stats.chi2_fit({"a": 30, "b": 20, "Total": 50}), "totals"),
        (lambda: stats.t_test([1, 2], [1, 2, 3], paired=True), "pair up"),
        (lambda: stats.t_test([1, 2, 3], by=[*"abc"]), "anova"),
        (lambda: stats.t_test([1, 2, 3], by=[*"aaa"]), "only a"),
        (lambda: stats.t_test([1, 2], by=[*"ab"], paired=True), "two columns"),
        (lambda: stats.t_test([None, None]), "No row"),
        (lambda: stats.t_test([1, "two"]), "two"),
        (lambda: stats.t_test([1, 2], alternative="both"), "two-sided"),
        (lambda: stats.t_test([1, 2], confidence=95), "0.95"),
        (lambda: stats.proportion_test([7, 10]), "trials"),
        (lambda: stats.proportion_test(11, trials=10), "at most"),
        (lambda: stats.proportion_test(["a", "b"], success="c"), "one of a, b"),
        (lambda: stats.chi2_test([[0.2, 0.3], [0.1, 0.4]]), "whole numbers"),
        (lambda: stats.chi2_test([3, 4, 5]), "chi2_fit"),
        (lambda: stats.proportion_test([3, 4], trials=9, by=["a", "b"]), "by splits"),
        (lambda: stats.chi2_test({"a": [1, 2], "b": [3, 5], "Total": [4, 7]}), "Total"),
        (lambda: stats.chi2_fit([3, 4], [0.5, 0.2]), "add up to 0.7"),
        (lambda: stats.chi2_fit(pd.Series([3, 4])), "counts or labels"),
        (lambda: stats.equal_variances([1, 2], [3, 7]), "equally far"),
        (lambda: stats.wilcoxon([1, 2], [1, 2]), "Every difference"),
        (lambda: stats.mann_whitney(range(500), range(500), exact=True), "too much"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(cw.InputError, match=words):
        call()


NAME = "<b>$a_1$ & \\x"
SHOWN = {
    "welch": lambda: stats.t_test({NAME: [1, 4, 2.5], "b": [8, 9, 5, 5]}),
    "figures": lambda: stats.z_test(stats.Summary(3, 1, 9), mean=2, alternative="less"),
    "proportions": lambda: stats.proportion_test(0, 9, trials=9),
    "fisher": lambda: stats.chi2_test([NAME, "b", "b", "b"], [1, 2, 2, 1]),
    "fit": lambda: stats.chi2_fit({NAME: 30, "b": 20}),
    "normality": lambda: stats.normality(drawn(0, 30)[0] + 1e9),
    "spreads": lambda: stats.equal_variances([1, 2, 6], [4, 4, 4]),
    "mann_whitney": lambda: stats.mann_whitney(*drawn(0, 40, 50, digits=0)),
    "wilcoxon": lambda: stats.wilcoxon([-1, -2, -2, 0]),
    "kruskal": lambda: stats.kruskal_wallis([1], [2, 3], [3, 5]),
}


@pytest.mark.parametrize("name", SHOWN)
def test_every_format(name):
    test = pickle.loads(pickle.dumps(SHOWN[name]()))
    facts = json.loads(json.dumps(test.to_dict(), allow_nan=False))
    assert facts["p_value"] == test.p_value and facts["assumptions"][0]["name"] == "independence"
    low, high = test.effect.low, test.effect.high
    assert np.isnan([low, high]).all() if name == "normality" else low <= test.effect.value <= high
    page = test.report("zh").html()
    assert "<svg" in page and "<b>$" not in page and "原假设" in page
    assert "null hypothesis" in test.explain().markdown() and "hypothesis" not in test.explain("zh").latex()


def test_a_small_problem_is_written_out_in_full():
    text = stats.t_test([1, 2, 6]).explain().text(200)
    assert "(1 - 3)² + (2 - 3)² + (6 - 3)² = 14" in text and "√(14 / 2)" in text
    text = stats.chi2_test([[20, 15, 9], [12, 18, 26]]).explain().text(300)
    assert "∑ [(O - E)² / E]" in text and "(26 - 19.6)² / 19.6" in text and "Used 100 rows" not in text
