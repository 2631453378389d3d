import gzip
import math
import re
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy import stats

import chalkwork as cw
from chalkwork import distributions as d
from chalkwork.information import entropy, self_information, text_entropy


def counted(symbols):
    return stats.entropy(list(Counter(symbols).values()), base=2)


def test_26_letters_and_exact_halves():
    assert float(entropy([1 / 26] * 26)) == approx(math.log2(26), rel=1e-15)
    assert entropy([0.5, 0.25, 0.25, 0]).value == 1.5
    assert entropy([0.5, 0.5], base="e").value == entropy([1, 1], math.e).value == approx(math.log(2))
    assert str(entropy([1.0]).value) == "0.0"


LABELS = list("aaabbbbbcc")


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ([0.3, 0.5, 0.2], "probabilities"),
        (np.float32([0.3, 0.5, 0.2]), "probabilities"),
        ([Fraction(3, 10), Fraction(1, 2), 0.2], "probabilities"),
        (["3/10", "50%", "0.2"], "probabilities"),
        ("3/10, 1/2, 1/5", "probabilities"),
        (pd.Series([0.3, 0.5, 0.2], name="p"), "probabilities"),
        (d.Categorical([0.3, 0.5, 0.2]), "probabilities"),
        ([3, 5, 2], "counts"),
        (np.uint8([150, 250, 100]), "counts"),
        ("3 5 2", "counts"),
        ({"a": 3, "b": 5, "c": 2, "d": 0}, "counts"),
        (Counter(LABELS), "counts"),
        (pd.Series(LABELS).value_counts(), "counts"),
        (pd.Series([7] * 3 + [1] * 5 + [4] * 2).value_counts(normalize=True), "probabilities"),
        (LABELS, "labels"),
        ([*LABELS, None], "labels"),
        (pl.Series("x", [*LABELS, None]), "labels"),
        (pd.Series([7] * 3 + [1] * 5 + [4] * 2 + [np.nan], name="x"), "labels"),
        (pd.Series([7] * 3 + [1] * 5 + [4] * 2, index=[*"abcdefghij"], name="x"), "labels"),
        ([-1] * 3 + [0] * 5 + [1] * 2, "labels"),
        ("".join(LABELS), "characters"),
        ("0001111122", "characters"),
    ],
)
def test_one_distribution_in_every_form(given, read):
    found = entropy(given)
    assert found.read == (read,) and found.value == approx(counted(LABELS), rel=1e-7)
    assert found.explain().check() == 3 and "was read as" in str(found.summary())


@pytest.mark.parametrize(
    "given",
    [[0, 1, 1, 0, 1], np.arange(300) % 3, pd.Series([3, 5, 2]), [0.5, 0.4], [0.038] * 26, [12.5, 87.5]],
)
def test_what_could_be_read_two_ways_is_refused_until_the_reading_is_chosen(given):
    with pytest.raises(cw.InputError, match="read='counts'"):
        entropy(given)
    assert entropy(given, read="counts").value == approx(stats.entropy(given, base=2))
    assert entropy(given, read="labels").value == approx(counted(list(given)))


@pytest.mark.parametrize(
    "call",
    [
        lambda: entropy([]),
        lambda: entropy({}),
        lambda: entropy(""),
        lambda: entropy(0.5),
        lambda: entropy(None),
        lambda: entropy([0, 0]),
        lambda: entropy([1.2, -0.2]),
        lambda: entropy([0.5, -0.1, 0.2, 0.1, 0.1]),
        lambda: entropy([0.5, 0.5, np.nan]),
        lambda: entropy([1, np.inf]),
        lambda: entropy({"a": -1, "b": 2}),
        lambda: entropy({"a": "b"}),
        lambda: entropy([[0.5, 0], [0, 0.5]]),
        lambda: entropy("0.5 0.25 O.25"),
        lambda: entropy("norml(0, 1)"),
        lambda: entropy([0.5, 0.5], base=1),
        lambda: entropy([0.5, 0.5], read="guess"),
        lambda: entropy(LABELS, read="measurements"),
        lambda: entropy(d.DirichletMultinomial(3, [1, 2])),
        lambda: self_information(1.5),
        lambda: self_information({"a": 1}, outcome="b"),
        lambda: self_information(d.Normal(), outcome=0),
        lambda: text_entropy("abc", context=3),
        lambda: text_entropy("1 2 3", "words"),
        lambda: text_entropy(["a"]),
        lambda: text_entropy("今天天气很好我们去公园散步", "words"),
    ],
)
def test_bad_input(call):
    with pytest.raises(cw.InputError):
        call()


def test_many_probabilities():
    p = np.random.default_rng(0).dirichlet(np.full(200_000, 0.01))
    assert (p == 0).any() and entropy(p).value == approx(stats.entropy(p, base=2), rel=1e-12)


def test_self_information():
    assert self_information("1/8").value == 3 and self_information(0).value == math.inf
    assert self_information("abab cc!", outcome="c").value == 2
    far = self_information(d.Poisson(3), "e", outcome=400)
    assert far.value == approx(-stats.poisson(3).logpmf(400)) and far.explain().check() == 1


def test_distributions():
    assert entropy(d.Normal(3, 2), "e").value == approx(stats.norm(3, 2).entropy())
    assert entropy("binomial(10, 0.3)").value == approx(stats.binom(10, 0.3).entropy() / math.log(2))


@pytest.mark.parametrize("decimals", [12, 2, 1])
def test_measurements_also_when_rounded_moved_and_shuffled(decimals):
    rng = np.random.default_rng(0)
    x = rng.normal(size=5000).round(decimals)
    found = entropy(x)
    assert found.read == ("measurements",)
    assert found.value == approx(stats.norm.entropy() / math.log(2), abs=0.06)
    assert entropy(rng.permutation(x) / 1024).value == approx(found.value - 10, abs=1e-9)
    assert entropy(x + 1e9).value == approx(found.value, abs=1e-3)


def test_a_heap_of_equal_values_has_no_density():
    with pytest.raises(cw.InputError, match="exactly 0 in"):
        entropy(np.random.default_rng(0).normal(size=500).clip(0))


@pytest.mark.parametrize("context", [0, 1, 3, 20])
@pytest.mark.parametrize(
    ("unit", "pattern"),
    [("characters", r"(?s)."), ("letters", r"[^\W\d]"), ("words", r"[^\W\d]+"), ("chinese", "[天地人]")],
)
def test_text_against_counting(unit, pattern, context):
    text = "".join(np.random.default_rng(0).choice(list("aAbé天地人 ,\n7😀"), 3000))
    symbols = re.findall(pattern, text if unit == "characters" else text.lower())
    runs = [tuple(symbols[at : at + context + 1]) for at in range(len(symbols) - context)]
    found = text_entropy(text.replace("\n", "\r\n").replace("é", "e\u0301"), unit, context)
    assert found.value == approx(counted(runs) - counted(run[:-1] for run in runs), abs=1e-12)
    assert (found.n_symbols, found.n_distinct) == (len(symbols), len(set(symbols)))
    assert found.explain().check() == 2 + context


def test_the_words_of_moby_dick(shared_path):
    found = text_entropy(gzip.decompress(shared_path("text/moby_dick.txt.gz").read_bytes()).decode(), "words")
    assert (found.n_symbols, found.n_distinct) == (218381, 16946)


def test_names_typed_values_of_a_dict_and_spaces():
    for p in "a: 0.5, b: 25%, c: 1/4", {"a": 2, "b": 1, "c": 1}.values(), cw.probability.space([0, 0, 1, 2]):
        assert entropy(p).value == 1.5
    assert entropy("12:30").read == ("characters",)


def test_text_and_lists_do_not_load_scipy():
    code = (
        "import sys; from chalkwork.information import entropy, text_entropy;"
        "text_entropy('abc').explain(); entropy([0.5, 0.5]).explain(); sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_words_of_every_length_are_told_apart():
    rng = np.random.default_rng(0)
    words = ["a" * size + end for size in range(12) for end in ("b", "é", "ж")]
    drawn = rng.choice(words, 500).tolist()
    found = text_entropy(", ".join(drawn), "words", context=1)
    alone, pairs = (stats.entropy([*Counter(items).values()], base=2) for items in (drawn, pairwise(drawn)))
    assert found.by_context == approx((alone, pairs - stats.entropy([*Counter(drawn[:-1]).values()], base=2)))


def test_a_column_cut_into_bins_is_labels():
    assert entropy(pd.cut(pd.Series([1, 2, 3, 4.0]), 2)).value == 1


def test_a_way_to_read_needs_an_outcome():
    with pytest.raises(cw.InputError, match="Name the outcome"):
        self_information("1/4", read="letters")
