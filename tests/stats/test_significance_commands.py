from pathlib import Path

import pytest
from pytest import approx
from scipy import stats as peer

A, B, C = [1.5, 4, 2, 3], [8, 9, 5, 4.5], [7, 7.5, 1, 12]


@pytest.fixture
def stats(chalkwork):
    rows = [f"{value},{group}" for group, values in (("a", A), ("b", B), ("c", C)) for value in values]
    Path("long.csv").write_text("\n".join(["Score,Group", *rows, ",a"]))
    Path("wide.csv").write_text("\n".join(["a;b", *(f"{a};{b}" for a, b in zip(A, B, strict=True))]))
    Path("counts.csv").write_text("drug,cured,ill\nnew,8,2\nold,1,5\n")
    Path("grades.csv").write_text("a,b\nlow,high\nmid,mid\nlow,high\n")
    Path("peas.csv").write_text("kind,n\nround,70\nwrinkled,30\n")
    return lambda command, status=0: chalkwork("stats " + command, status)


LONG = "long.csv --response score --group group"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (
            f"t-test {LONG} --levels B,a --alternative greater",
            peer.ttest_ind(B, A, equal_var=False, alternative="greater"),
        ),
        ("t-test wide.csv --columns a,b --paired", peer.ttest_rel(A, B)),
        ('t-test --values "-1 2 4" --mean -1', peer.ttest_1samp([-1, 2, 4], -1)),
        ('t-test --figures "5 1 20; 4 2 18" --pooled', peer.ttest_ind_from_stats(5, 1, 20, 4, 2, 18)),
        ("z-test wide.csv --response a --sd 2 --mean 0.625", (2, 2 * peer.norm.sf(2))),
        ("proportion-test --counts 60/100", (2, 2 * peer.norm.sf(2))),
        ("proportion-test long.csv --response group --success A -p 5/13", (0, 1)),
        ("chi2-test counts.csv", peer.fisher_exact([[8, 2], [1, 5]])),
        ('fisher-test --counts "8 2; 1 5" --alternative less', peer.fisher_exact([[8, 2], [1, 5]], "less")),
        ("chi2-fit peas.csv --expected wrinkled=1,round=3", peer.chisquare([70, 30], [75, 25])),
        ("chi2-fit long.csv --columns group --no-exact", peer.chisquare([5, 4, 4])),
        ("normality wide.csv --columns b", peer.shapiro(B)),
        (f"equal-variances {LONG}", peer.levene(A, B, C)),
        ("mann-whitney wide.csv --columns a,b", peer.mannwhitneyu(A, B)),
        (
            "mann-whitney grades.csv --columns a,b --order LOW,mid,high --no-exact",
            peer.mannwhitneyu([1, 2, 1], [3, 2, 3], method="asymptotic"),
        ),
        ("wilcoxon wide.csv --columns a,b", peer.wilcoxon(A, B)),
        (f"kruskal-wallis {LONG} --no-exact", peer.kruskal(A, B, C)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_commands(stats, command, expected):
    assert stats(command + " --json")["p_value"] == approx(expected[1])
    assert "原假设" in stats(command + " --explain --lang zh")


def test_describing(stats):
    found = stats("describe long.csv --quantiles 0.1 --json")
    assert found["descriptions"]["Score"]["mean"] == approx(sum(A + B + C) / 12) and found["n_rows"] == 13
    assert stats('describe --values "1 2 2 7" --json')["modes"] == [2]
    assert "12 have no missing value" in stats("missing long.csv --report gaps.html")
    assert "<svg" in Path("gaps.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("t-test", "Give the data once"),
        ('t-test wide.csv --values "1 2"', "Give the data once"),
        ('t-test --values "1 2" --group g', "Give the data once"),
        ("kruskal-wallis grades.csv --columns a,b", "--order"),
        ("t-test long.csv", "Choose from Score, Group"),
        (f"t-test {LONG}", "--levels or anova"),
        (f"t-test {LONG} --levels a,z", "no group “z”"),
        ('t-test --values "1 2; 3 4; 5 6"', "at most 2"),
        ('t-test --figures "5 1"', "mean, sd and size"),
        ("proportion-test long.csv --response group", "--success"),
        ("chi2-test wide.csv", "labels in its first column"),
    ],
)
def test_bad_input(stats, command, words):
    assert words in stats(command, 2)
