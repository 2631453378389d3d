"""Descriptions, tests, correlation and linear models, on one table of a made-up trial."""

from collections.abc import Callable
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import pingouin
import statsmodels.api as sm
from scipy import stats as sp
from sklearn.linear_model import BayesianRidge, LinearRegression
from sklearn.preprocessing import PolynomialFeatures
from statsmodels.formula.api import ols
from statsmodels.multivariate.cancorr import CanCorr
from statsmodels.stats.proportion import proportions_ztest
from statsmodels.stats.weightstats import CompareMeans

import chalkwork as cw
from chalkwork import stats
from sweep.case import Case, Job

NUMBERS, PREDICTORS = ["y", "a", "b", "c", "e"], ["a", "b", "c", "e"]
FIRST, SECOND = ["y", "c"], ["a", "b", "e"]


@lru_cache(3)
def trial(n: int) -> SimpleNamespace:
    """Columns on unlike scales, one of them coarse. The effects shrink with n, so no p-value is 0."""
    rng = np.random.default_rng(97)
    site, arm, (a, b, c) = rng.integers(5, size=n), rng.integers(2, size=n), rng.normal(size=(3, n))
    y = rng.normal(size=n) + (site + 2 * arm + 2 * a - b) / n**0.5
    numbers = {"y": 70 + 9 * y, "a": 70 + 4 * a, "b": b / 50, "c": np.exp(c + b), "e": rng.poisson(6, n) / 2}
    table = pd.DataFrame(numbers)
    holed = table.mask(rng.random(table.shape) < 0.03)
    table["site"] = np.array(["north", "south", "east", "west", "centre"])[site]
    table["arm"], table["cured"] = np.array(["drug", "placebo"])[arm], np.where(y > 0.4, "yes", "no")
    return SimpleNamespace(**dict(table.items()), table=table, holed=holed, X=table[PREDICTORS])


def apart(t: Any, by: str) -> list[np.ndarray]:
    return [values.to_numpy() for _level, values in t.y.groupby(t.table[by])]


def crossed(t: Any, rows: str, columns: str) -> np.ndarray:
    (x, down), (y, across) = t.table[rows].factorize(), t.table[columns].factorize()
    return np.bincount(x * len(across) + y).reshape(len(down), -1)


def gaps(frame: pd.DataFrame) -> np.ndarray:
    """What `missing` gives: each column's count, the complete rows, and each pair's count."""
    cells = (absent := frame.isna()).to_numpy(np.float32)
    return (absent.sum(), len(frame) - absent.any(axis=1).sum(), cells.T @ cells)[-1]


def fitted(peer: Any) -> Any:
    """What `regress` gives at once."""
    return (peer.params, peer.bse, peer.rsquared, peer.f_pvalue)[-1]


def case(
    name: str,
    large: int | None,
    call: Callable[[Any], Any],
    peer: tuple[str, Callable[[Any], Any]] | None = None,
    options: str = "",
    field: str = "p_value",
) -> Case:
    """The peer gives what we have in ``field``. ``options`` are the command's, for a file of the table."""

    def agrees(ours: Any, theirs: Any) -> bool:
        return not field or np.allclose(getattr(ours, field), theirs, rtol=1e-5, atol=1e-12)

    def job(n: int) -> Job:
        t, typed = trial(n), options.split()
        read = [column for column in t.table if column in options.replace(",", " ").split()]
        table = t.table[read] if read else t.holed
        command = ["stats", name.split(",")[0].replace("_", "-"), table, *typed] if options else ()
        return Job(lambda: call(t), {peer[0]: lambda: peer[1](t)} if peer else {}, agrees, command=command)

    return Case(f"stats.{name}", job, 100, large)


def estimator(n: int) -> Job:
    t = trial(n)
    return Job(
        lambda: cw.LinearRegression().fit(t.X, t.y),
        {"scikit-learn": lambda: LinearRegression(tol=0).fit(t.X, t.y)},
        lambda ours, theirs: np.allclose(ours.coef_, theirs.coef_),
        shown=[t.X],
        command=["fit", "linear", t.table[NUMBERS], "--target", "y"],
    )


def wide(width: int) -> Job:
    X = np.random.default_rng(98).normal(size=(2500, width))
    y = X[:, 0] + np.sin(np.arange(len(X)))
    return Job(
        lambda: cw.LinearRegression().fit(X, y),
        {"scikit-learn": lambda: LinearRegression().fit(X, y)},
        lambda ours, theirs: np.allclose(ours.coef_, theirs.coef_),
        shown=[X],
    )


stats.correlation_matrix(trial(2000).X, "kendall")  # The loops are interpreted until they have seen enough.
BY_ARM, BY_SITE = "--response y --group arm", "--response y --group site"
CASES = [
    case("describe", 40_000, lambda t: stats.describe(t.holed),
         ("pandas", lambda t: (t.holed.skew(), t.holed.kurt(), t.holed.describe().loc["std"])[-1]),
         "--quantiles 0.9", "sd"),
    case("missing", 100_000, lambda t: stats.missing(t.holed),
         ("pandas", lambda t: gaps(t.holed)), "--lang en", "together"),
    case("Summary", None, lambda _: stats.t_test(stats.Summary(5.1, 1.2, 20), stats.Summary(4.3, 1.5, 18)),
         ("SciPy", lambda _: sp.ttest_ind_from_stats(5.1, 1.2, 20, 4.3, 1.5, 18, equal_var=False).pvalue)),
    case("t_test", 100_000, lambda t: stats.t_test(t.y, by=t.arm),
         ("SciPy", lambda t: sp.ttest_ind(*apart(t, "arm"), equal_var=False).pvalue), BY_ARM),
    case("t_test, paired", 100_000, lambda t: stats.t_test(t.y, t.a, paired=True),
         ("SciPy", lambda t: sp.ttest_rel(t.y, t.a).pvalue)),
    case("z_test", 100_000, lambda t: stats.z_test(t.y, t.a),
         ("statsmodels", lambda t: CompareMeans.from_data(t.y, t.a).ztest_ind(usevar="unequal")[1]),
         "--columns y,a"),
    case("proportion_test", 100_000, lambda t: stats.proportion_test(t.cured, by=t.arm),
         ("statsmodels", lambda t: proportions_ztest((c := crossed(t, "arm", "cured"))[:, 0], c.sum(1))[1]),
         "--response cured --group arm"),
    case("chi2_test", 100_000, lambda t: stats.chi2_test(t.site, t.arm),
         ("SciPy", lambda t: sp.chi2_contingency(crossed(t, "site", "arm")).pvalue), "--columns site,arm"),
    case("fisher_test", 100_000, lambda t: stats.fisher_test(t.arm, t.cured),
         ("SciPy", lambda t: sp.fisher_exact(crossed(t, "arm", "cured")).pvalue), "--columns arm,cured"),
    case("chi2_fit", 100_000, lambda t: stats.chi2_fit(t.site),
         ("SciPy", lambda t: sp.chisquare(t.site.value_counts()).pvalue), "--columns site"),
    case("normality", 100_000, lambda t: stats.normality(t.y),
         ("SciPy", lambda t: (sp.shapiro if len(t.y) <= 5000 else sp.jarque_bera)(t.y).pvalue),
         "--response y"),
    case("equal_variances", 100_000, lambda t: stats.equal_variances(t.y, by=t.site),
         ("SciPy", lambda t: sp.levene(*apart(t, "site")).pvalue), BY_SITE),
    case("mann_whitney", 60_000, lambda t: stats.mann_whitney(t.y, by=t.arm),
         ("SciPy", lambda t: sp.mannwhitneyu(*apart(t, "arm")).pvalue), BY_ARM),
    case("wilcoxon", 60_000, lambda t: stats.wilcoxon(t.y, t.a),
         ("SciPy", lambda t: sp.wilcoxon(t.y, t.a, correction=True).pvalue), "--columns y,a"),
    case("kruskal_wallis", 60_000, lambda t: stats.kruskal_wallis(t.y, by=t.site),
         ("SciPy", lambda t: sp.kruskal(*apart(t, "site")).pvalue), BY_SITE),
    case("correlation", 100_000, lambda t: stats.correlation(t.y, t.a),
         ("SciPy", lambda t: sp.pearsonr(t.y, t.a).pvalue), "--columns y,a"),
    case("correlation, Spearman", 60_000, lambda t: stats.correlation(t.y, t.e, "spearman"),
         ("SciPy", lambda t: sp.spearmanr(t.y, t.e).pvalue)),
    case("correlation, Kendall", 60_000, lambda t: stats.correlation(t.y, t.e, "kendall"),
         ("SciPy", lambda t: sp.kendalltau(t.y, t.e).pvalue)),
    *(
        case(f"correlation_matrix, {method}", large, lambda t, m=method: stats.correlation_matrix(t.holed, m),
             ("pandas", lambda t, m=method: t.holed.corr(m)), field="matrix")
        for method, large in (("pearson", 100_000), ("spearman", 30_000), ("kendall", 30_000))
    ),
    case("correlation_matrix, auto", 20_000, lambda t: stats.correlation_matrix(t.table, "auto")),
    case("partial_correlation", 60_000, lambda t: stats.partial_correlation(t.table, "y", "a", ["b", "c"]),
         ("pingouin", lambda t: pingouin.partial_corr(t.table, "y", "a", ["b", "c"])["r"]), field="value"),
    case("multiple_correlation", 60_000, lambda t: stats.multiple_correlation(t.table, "y", PREDICTORS),
         ("statsmodels", lambda t: sm.OLS(t.y, sm.add_constant(t.X)).fit().f_pvalue),
         "--response y --predictors a,b,c,e"),
    case("canonical_correlation", 60_000, lambda t: stats.canonical_correlation(t.table, FIRST, SECOND),
         ("statsmodels", lambda t: [*CanCorr(t.table[FIRST], t.table[SECOND]).corr_test().stats.iloc[:, 0]]),
         "-x y,c -y a,b,e", "correlations"),
    case("kendall_w", 20_000, lambda t: stats.kendall_w(t.X), None, "--columns a,b,c,e"),
    case("anova", 100_000, lambda t: stats.anova(t.table, "y", "site"),
         ("SciPy", lambda t: sp.f_oneway(*apart(t, "site")).pvalue), "--response y --factors site"),
    case("anova, two-way", 20_000, lambda t: stats.anova(t.table, "y", ["site", "arm"]),
         ("statsmodels", lambda t: ols("y ~ site * arm", t.table).fit().f_pvalue)),
    case("tukey", 100_000, lambda t: stats.tukey(t.table, "y", "site"),
         ("SciPy", lambda t: sp.tukey_hsd(*apart(t, "site"))), BY_SITE, ""),
    case("regress", 60_000, lambda t: stats.regress(t.table, "y", PREDICTORS),
         ("statsmodels", lambda t: fitted(sm.OLS(t.y, sm.add_constant(t.X)).fit())),
         "--response y --predictors a,b,c,e"),
    case("bayesian_regress", 60_000, lambda t: stats.bayesian_regress(t.table, "y", "a"),
         ("scikit-learn", lambda t: [
             BayesianRidge(compute_score=True).fit(PolynomialFeatures(degree).fit_transform(t.X[["a"]]), t.y)
             for degree in range(1, 9)
         ]),
         "--response y --predictors a", ""),
    Case("LinearRegression", estimator, 100, 60_000),
    Case("LinearRegression, by columns", wide, 10, 100, power=2),
]  # fmt: skip
