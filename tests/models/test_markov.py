import itertools
import json
import math
import pickle
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.base import clone

import chalkwork as cw

RUIN = "1 0 0 0; 0.6 0 0.4 0; 0 0.6 0 0.4; 0 0 0 1"
WEATHER = [["9/10", "1/10"], ["1/2", "1/2"]]


@st.composite
def chains(draw):
    """Sparse enough to have several classes, and periods."""
    k = draw(st.integers(1, 7))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    counts = rng.integers(1, 5, (k, k)) * (rng.random((k, k)) < draw(st.sampled_from([0, 0.1, 0.3, 1])))
    counts[np.arange(k), rng.permutation(k) if draw(st.booleans()) else rng.integers(0, k, k)] += 1
    return np.array([[F(int(count), int(row.sum())) for count in row] for row in counts])


def questions(chain):
    first, k = chain.states_[0], len(chain.states_)
    names = "classes", "stationary", "limit", "detailed_balance", "absorption", "visits"
    later = [chain.n_step(0), chain.n_step(3, [F(1, k)] * k), chain.n_step(10**9, first)]
    return [*(getattr(chain, name)() for name in names), chain.hitting(first), *later]


def birth_and_death(up):
    """Its stationary weights are the running products of up[i] / down[i + 1]."""
    table = np.diag(up[:-1], 1) + np.diag(1 - up[1:], -1)
    return table + np.diag(1 - table.sum(axis=1).round(12)), np.cumsum([0, *np.log(up[:-1] / (1 - up[1:]))])


@given(chains())
def test_structure_against_powers_of_the_matrix(P):
    k, found = len(P), cw.MarkovChain(P).classes()
    powers = list(itertools.accumulate([P > 0] * (3 * k), np.matmul))
    reaches = np.any(powers, axis=0) | np.eye(k, dtype=bool)
    assert sorted(itertools.chain(*found.classes)) == list(range(k))
    for members, recurrent, period in zip(found.classes, found.recurrent, found.periods, strict=True):
        for i in members:
            assert members == np.flatnonzero(reaches[i] & reaches[:, i]).tolist()
            assert recurrent == reaches[reaches[i], i].all()
            assert (period or 0) == math.gcd(*(n for n, power in enumerate(powers, 1) if power[i, i]))


@given(chains(), st.booleans())
def test_the_long_run_against_iteration(P, exact):
    doubles = P.astype(float)
    chain, k = cw.MarkovChain(P if exact else doubles), len(P)
    # The lazy chain has no period, and the same long-run shares.
    average = np.linalg.matrix_power((doubles + np.eye(k)) / 2, 2**16)
    far = np.linalg.matrix_power(doubles, 2**16)
    stationary, limit = chain.stationary(), chain.limit()
    assert_allclose(limit.average.astype(float), average, atol=1e-9)
    assert limit.exists == stationary.has_limit == np.allclose(far, far @ doubles)
    assert_allclose(
        stationary.distributions.astype(float), average[[c[0] for c in stationary.classes]], atol=1e-9
    )
    assert len(stationary.distributions) == k - np.linalg.matrix_rank(doubles - np.eye(k), 1e-9)
    if exact:
        assert (stationary.distributions @ P == stationary.distributions).all()
        assert (chain.n_step(5).matrix == P @ P @ P @ P @ P).all()
    flows = average.sum(axis=0)[:, None] * doubles
    assert chain.detailed_balance().value == np.allclose(flows, flows.T, atol=1e-8)


@given(chains())
def test_passage_against_lapack(P):
    chain, doubles = cw.MarkovChain(P), P.astype(float)
    absorption, visits, hitting = chain.absorption(), chain.visits(), chain.hitting(0)
    rows = visits.states
    N = np.linalg.inv(np.eye(len(rows)) - doubles[np.ix_(rows, rows)])
    assert_allclose(visits.matrix.astype(float), N, atol=1e-9)
    assert_allclose(absorption.times[rows].astype(float), N.sum(axis=1))
    assert (absorption.probabilities.sum(axis=1) == 1).all()
    for members, column in zip(absorption.classes, absorption.probabilities.T, strict=True):
        assert_allclose(column[rows].astype(float), N @ doubles[rows][:, members].sum(axis=1), atol=1e-9)
    chance, time = np.eye(len(P))[0], np.zeros(len(P))
    for _step in range(20_000):
        chance[1:], time[1:] = doubles[1:] @ chance, 1 + doubles[1:] @ time
        if _step > 300 and (chance[hitting.times < np.inf] > 1 - 1e-12).all():
            break
    assert_allclose(hitting.probabilities.astype(float), chance, atol=1e-6)
    assert_allclose(hitting.times.astype(float), np.where(chance > 1 - 1e-9, time, np.inf), rtol=1e-6)


@given(chains(), st.booleans())
def test_every_working_holds(P, exact):
    chain = cw.MarkovChain(P if exact else P.astype(float), list("ab$<中_%")[: len(P)])
    assert chain.explain(chain.sample(9, rng=0)).check() > 0
    for result in questions(chain):
        result.explain().check()
        assert result.explain("zh").markdown() != result.explain().markdown()
        json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    "matrix", [RUIN, WEATHER, np.random.default_rng(0).dirichlet([1] * 40, 40)], ids=["row", "pair", "large"]
)
def test_pages(matrix):
    chain = cw.MarkovChain(matrix)
    for page in chain.report(chain.sample(30, rng=0)), *(result.report() for result in questions(chain)[:8]):
        assert "<svg" in page.html()


def test_two_absorbing_states():
    chain = cw.MarkovChain(RUIN)
    assert chain.stationary().distributions.tolist() == [[1, 0, 0, 0], [0, 0, 0, 1]]
    # The gambler's ruin: (1 − rⁱ) / (1 − r³), with r = 0.6 / 0.4.
    assert chain.absorption().probabilities[:, 1].tolist() == [
        (1 - F(3, 2) ** i) / (1 - F(3, 2) ** 3) for i in range(4)
    ]
    assert chain.hitting(3).times.tolist() == [math.inf] * 3 + [0]


def test_a_periodic_chain_has_no_limit():
    chain = cw.MarkovChain([[0, 1, 0], [0, 0, 1], [1, 0, 0]])
    assert chain.stationary().distributions.tolist() == [[F(1, 3)] * 3]
    assert chain.limit().matrix is None and "no limit" in str(chain.stationary().explain())
    assert chain.n_step(10**18, 0).distribution.tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    "matrix",
    [
        "0.9 0.1; 0.5 0.5",
        "[[9/10, .1],\n [50%, 1 / 2]]",
        "０.９，０.１；½，½",
        [[F(9, 10), 0.1], [0.5, 0.5]],
        {"a": {"b": "1/10", "a": "9/10"}, "b": ["0.5", "0.5"]},
    ],
)
def test_typed_matrices_are_exact(matrix):
    assert cw.MarkovChain(matrix).stationary().distributions.tolist() == [[F(5, 6), F(1, 6)]]


@pytest.mark.parametrize(
    "matrix",
    [
        [[0.9, 0.1], [0.5, 0.5]],
        np.array([[0.9, 0.1], [0.5, 0.5]], dtype=np.float32),
        sparse.csr_array([[0.9, 0.1], [0.5, 0.5]]),
        pd.DataFrame([[0.1, 0.9], [0.5, 0.5]], index=["a", "b"], columns=["b", "a"]),
        pl.DataFrame({"a": [0.9, 0.5], "b": [0.1, 0.5]}),
    ],
)
def test_floats_give_floats(matrix):
    found = cw.MarkovChain(matrix).stationary().distributions
    assert found.dtype == float
    assert_allclose(found, [[5 / 6, 1 / 6]], rtol=1e-6)


def test_tiny_moves_keep_their_digits():
    P = np.array([[1, 1e-18], [3e-18, 1]])
    assert_allclose(cw.MarkovChain(P).stationary().distributions, [[0.75, 0.25]])
    assert cw.MarkovChain(P).hitting(1).times[0] == pytest.approx(1e18)


def test_a_valley_too_deep_for_doubles():
    up = np.repeat([0.01, 0.99], [200, 200])
    P, logs = birth_and_death(up)
    chain = cw.MarkovChain(P)
    assert_allclose(chain.stationary().distributions[0], softmax(logs), rtol=1e-9, atol=1e-300)
    assert chain.detailed_balance() and chain.stationary().explain().check()
    with pytest.raises(cw.LimitError, match="doubles cannot hold"):
        chain.hitting(399)


def test_the_order_of_the_states_does_not_matter():
    P, logs = birth_and_death(np.full(500, 0.1))
    order = np.random.default_rng(0).permutation(500)
    found = cw.MarkovChain(P[np.ix_(order, order)]).stationary().distributions[0]
    assert_allclose(found, softmax(logs)[order], rtol=1e-9, atol=1e-250)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ("0.9 0.5; 0.1 0.5", "transpose"),
        ("0.9 0.2; 0.5 0.5", "row 1 of transition add up to 1.1"),
        ("1.5 -0.5; 0 1", "negative"),
        ("1 0; 1", "square"),
        ("", "square"),
        ("1/0 1; 0 1", "1/0"),
        ("1e999999999 0; 0 1", "not a number"),
        ("1e999 0; 0 1", "finite"),
        ("1² 0; 0 1", "not a number"),
        ([[np.nan, 1], [0, 1]], "nan"),
        ({"a": {"c": 1}}, "“c”"),
        (sparse.eye_array(10**6), "limit is 5000"),
    ],
)
def test_bad_matrices(matrix, message):
    with pytest.raises(cw.InputError, match=message):
        cw.MarkovChain(matrix)


def test_fit_counts_within_sequences():
    expected = [[1 / 3, 2 / 3], [1, 0]]
    for X, lengths in (
        (["aab", "bab"], None),
        ("aabbab", [3, 3]),
        (pd.Series(list("aabbab"), name="s"), [3, 3]),
    ):
        X = [list(word) for word in X] if lengths is None else X
        chain = cw.MarkovChain().fit(X, lengths=lengths)
        assert_allclose(chain.transition_, expected)
        assert chain.log_likelihood_ == pytest.approx(math.log(4 / 27)) == chain.log_likelihood(X, lengths)
        assert chain.explain(X, lengths=lengths).check() and chain.start_.tolist() == [0.5, 0.5]
    assert_allclose(cw.MarkovChain(states="abc", prior=1).fit("aab").transition_[0], [0.4, 0.4, 0.2])
    assert chain.log_likelihood("abb") == -math.inf and "probability 0" in str(chain.explain("abb"))
    with pytest.raises(cw.InputError, match="Row 2 is labelled “z”"):
        chain.log_likelihood("az")


def test_a_state_that_is_never_left():
    with pytest.warns(cw.FitWarning, match="No move from these states"):
        assert cw.MarkovChain().fit("ababbc").classes().irreducible
    with pytest.warns(cw.FitWarning, match="taken as absorbing"):
        assert cw.MarkovChain().fit([list("abc"), list("bac")]).classes().absorbing == ["c"]
    assert cw.MarkovChain(prior=1, absorbing="c").fit("ababbc").transition_[2].tolist() == [0, 0, 1]
    with pytest.raises(cw.InputError, match="the data leave it"):
        cw.MarkovChain(absorbing="a").fit("abb")


def test_a_gap_is_summed_over():
    assert cw.MarkovChain().fit([3, np.nan, 3, 3, 3]).transition_.tolist() == [[1]]
    chain = cw.MarkovChain(WEATHER)
    assert chain.log_likelihood([None, 0, None, 1, 1, None]) == pytest.approx(math.log(0.14 * 0.5))
    assert_allclose(chain.predict_proba([0, None]), [[0.9, 0.1], [0.86, 0.14]])


def test_fit_with_gaps_reaches_the_greatest_likelihood():
    X = cw.MarkovChain("0.8 0.1 0.1; 0.1 0.6 0.3; 0.4 0.1 0.5").sample(300, rng=0).astype(float)
    X[np.random.default_rng(0).random(300) < 0.4] = np.nan
    seen = np.flatnonzero(~np.isnan(X))

    def loss(logits):
        P = softmax(logits.reshape(3, 3), axis=1)
        powers = list(itertools.accumulate([P] * 20, np.matmul))
        return -sum(math.log(powers[b - a - 1][int(X[a]), int(X[b])]) for a, b in itertools.pairwise(seen))

    chain, best = cw.MarkovChain().fit(X), minimize(loss, np.eye(3).ravel(), jac="3-point", tol=1e-9)
    assert chain.log_likelihood_ == pytest.approx(-best.fun, abs=1e-6) and chain.explain(X).check()
    assert_allclose(chain.transition_, softmax(best.x.reshape(3, 3), axis=1), atol=1e-4)


def test_samples_follow_the_matrix():
    P = np.random.default_rng(0).dirichlet([1] * 7, 7) * (np.arange(49).reshape(7, 7) % 3 > 0)
    P /= P.sum(axis=1, keepdims=True)
    path = cw.MarkovChain(P).sample(200_000, start=4, rng=0)
    found = pd.crosstab(path[:-1], path[1:], normalize="index").to_numpy()
    assert path[0] == 4 and ((found > 0) == (P > 0)).all()
    assert_allclose(found, P, atol=0.015)


@pytest.mark.parametrize(
    "chain",
    [cw.MarkovChain(RUIN, "甲乙丙丁"), cw.MarkovChain([[0.9, 0.1], [0.5, 0.5]]), cw.MarkovChain(prior=0.5)],
)
def test_round_trips(chain, tmp_path):
    if chain.transition is None:
        chain.fit(["x", "y", None, "y", "x", "x"])
    else:
        assert clone(chain).to_dict() == chain.to_dict()
    chain.save(tmp_path / "m.cw")
    for twin in cw.load(tmp_path / "m.cw"), pickle.loads(pickle.dumps(chain)):
        assert twin.transition_.tolist() == chain.transition_.tolist()
        assert (twin.to_dict(), str(twin.explain())) == (chain.to_dict(), str(chain.explain()))


def test_the_stored_file_opens():
    chain = cw.load(Path(__file__).parent / "stored" / "v1-markov.cw")
    assert chain.absorption().times.tolist() == [0, F(35, 19), F(40, 19), 0]


def test_set_params_takes_the_new_matrix():
    assert cw.MarkovChain(RUIN).set_params(transition=WEATHER).stationary().unique


def test_the_commands(chalkwork, tmp_path):
    assert chalkwork(f'markov hitting "{RUIN}" --target 0,3 --json')["times"] == pytest.approx(
        [0, 35 / 19, 40 / 19, 0]
    )
    assert "5/6" in chalkwork('markov stationary "0.9 0.1; 0.5 0.5" --states sun,rain')
    assert chalkwork('markov steps "0 1; 1 0" -n 3 --start 1 --json')["distribution"] == [1, 0]
    assert "“x”" in chalkwork('markov steps "0 1; 1 0" -n 3 --start x', 2)
    assert "absent.csv" in chalkwork("markov show absent.csv", 2)
    chalkwork('markov sample "0.9 0.1; 0.5 0.5" --states sun,rain -n 2000 --output path.csv')
    fitted = chalkwork("fit markov path.csv --save m.cw --output next.csv --report r.html --json")
    assert_allclose(fitted["transition"], [[0.5, 0.5], [0.1, 0.9]], atol=0.05)
    assert chalkwork("apply m.cw path.csv --json")["log_likelihood"] == pytest.approx(
        fitted["log_likelihood"]
    )
    assert list(cw.read_table("next.csv")) == ["step", "state", "next", "p_rain", "p_sun"]
    assert chalkwork("markov balance m.cw --json")["value"]


@pytest.mark.parametrize(
    "text",
    [
        "0.9,0.1\n0.5,0.5\n",
        "sun,rain\n9/10,1/10\n1/2,1/2\n",
        "sun,0.9,0.1\nrain,0.5,0.5\n",
        ";rain;sun\r\nsun;0,1;0,9\r\nrain;0,5;0,5\r\n",
        ",1,2\n1,90%,10%\n2,50%,50%\n",
        "from,SUN,,RAIN\nsun,0.9,,0.1\nrain,0.5,,0.5\n",
        "0.9,,0.1\n0.5,,0.5\n",
        "0,1\n0.9,0.1\n0.5,0.5\n",
    ],
)
def test_a_matrix_in_a_file(chalkwork, tmp_path, text):
    (tmp_path / "p.csv").write_text(text)
    assert chalkwork("markov stationary p.csv --json")["distributions"] == [pytest.approx([5 / 6, 1 / 6])]


@pytest.mark.parametrize("kind", ["string", "category", object])
def test_a_column_of_words_in_any_dtype(kind):
    table = pd.DataFrame({"sky": pd.Series(["b", "b", "a", None, None, "b", "a", "a"], dtype=kind)})
    chain = cw.MarkovChain([[0.3, 0.7], [0.6, 0.4]], ["a", "b"])
    P = chain.transition_
    assert_allclose(chain.predict_proba(table)[2:6], [P[0], (P @ P)[0], (P @ P @ P)[0], P[1]])
    assert "".join(chain.predict(table)) == "aabababb"
    assert cw.MarkovChain().fit(table[5:]).counts_.tolist() == [[1, 0], [1, 0]]
    with pytest.raises(cw.InputError, match="Row 3 is labelled “a”"):
        cw.MarkovChain(WEATHER, ["b", "c"]).log_likelihood(table)


def test_a_matrix_file_takes_an_encoding_and_a_sheet(chalkwork, tmp_path):
    (tmp_path / "p.csv").write_bytes("晴,雨\n0.9,0.1\n0.5,0.5\n".encode("gbk"))
    assert chalkwork("markov stationary p.csv --encoding gbk --json")["states"] == ["晴", "雨"]
    with pd.ExcelWriter(tmp_path / "p.xlsx") as book:
        for name, rows in ("swap", [[0, 1], [1, 0]]), ("stay", [[1, 0], [0, 1]]):
            pd.DataFrame(rows, ["a", "b"], ["a", "b"]).to_excel(book, sheet_name=name)
    assert chalkwork("markov classes p.xlsx --sheet stay --json")["absorbing"] == ["a", "b"]
    np.savetxt(tmp_path / "large.csv", P := np.random.default_rng(0).dirichlet([1] * 60, 60), delimiter=",")
    assert_allclose(chalkwork("markov steps large.csv -n 9 --json")["matrix"], np.linalg.matrix_power(P, 9))
    assert "--sheet" in chalkwork('markov classes "0 1; 1 0" --sheet stay', 2)


@pytest.mark.parametrize("k", [3, 40, 300])
@pytest.mark.parametrize("leak", [0.1, 1e-9, 1e-40])
def test_rare_moves_keep_their_digits_in_every_panel(k, leak):
    """With symmetric flows the shares are the rows' totals, and with even exits the time is geometric."""
    rng = np.random.default_rng(k)
    side = np.arange(k) < k // 3
    flows = rng.random((k, k)) * np.where(side[:, None] == side, 1, leak)
    totals = (flows := flows + flows.T).sum(axis=1)
    P = flows / totals[:, None]
    assert_allclose(cw.MarkovChain(P).stationary().distributions[0], totals / totals.sum(), rtol=1e-11)
    leaky = np.block([[P * (1 - leak), np.full((k, 1), leak)], [np.eye(1, k + 1, k)]])
    assert_allclose(cw.MarkovChain(leaky).absorption().times[:k], 1 / leak, rtol=1e-11)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.9,0.1\n0.5,0.5\n0.2,0.8\n", "square"),
        (",1,\n,0.5,0.5\n,0.2,0.8\n", "square"),
        ("n/a,0.1\n0.5,0.5\n", "“n/a”"),
    ],
)
def test_a_faulty_matrix_is_not_taken_for_names(chalkwork, tmp_path, text, message):
    (tmp_path / "p.csv").write_text(text)
    assert message in chalkwork("markov stationary p.csv", 2)


def test_states_reorder_a_labelled_matrix_and_never_swap_its_names(chalkwork, tmp_path):
    (tmp_path / "p.csv").write_text(",sun,rain\nsun,0.9,0.1\nrain,0.5,0.5\n")
    chalkwork("markov show p.csv --save p.cw")
    for file in "p.csv", "p.cw":
        found = chalkwork(f"markov stationary {file} --states rain,sun --json")
        assert found["states"] == ["rain", "sun"] and found["distributions"] == [
            pytest.approx([1 / 6, 5 / 6])
        ]
        assert "“sun”" in chalkwork(f"markov stationary {file} --states rain,fog", 2)
    for states in {"sun", "rain"}, 2:
        with pytest.raises(cw.InputError, match="in the order of the rows"):
            cw.MarkovChain(WEATHER, states)


def test_a_frame_is_matched_by_label_when_the_labels_are_numbers_or_in_a_column():
    frame = pd.DataFrame([[0.9, 0.1], [0.5, 0.5]])
    named = pd.DataFrame({"from": [0, 1], "1": [0.1, 0.5], "0": [0.9, 0.5]})
    for shuffled in frame[[1, 0]], frame.iloc[::-1], named:
        found = cw.MarkovChain(shuffled).stationary()
        shares = dict(zip(found.states, found.distributions[0], strict=True))
        assert shares == pytest.approx({0: 5 / 6, 1: 1 / 6})


@pytest.mark.parametrize("leak", [1, 1e-3, 1e-9, 1e-30])
def test_a_large_chain_keeps_every_share_to_its_last_digits(leak):
    """A walk on symmetric weights spends time in proportion to each state's total."""
    rng = np.random.default_rng(0)
    weights, sizes = rng.random((120, 120)), 10 ** rng.uniform(-8, 0, 120)
    weights[:50, 50:] *= leak
    weights = np.triu(weights * sizes * sizes[:, None])
    totals = (weights := weights + weights.T).sum(axis=1)
    result = cw.MarkovChain(weights / totals[:, None]).stationary()
    assert result.distributions[0] == pytest.approx(totals / totals.sum(), rel=1e-12, abs=0)
    result.explain().check()


def test_a_missed_step_does_not_open_a_closed_class():
    chain = cw.MarkovChain().fit([*"aaab", None, *"bbbb"])
    assert chain.classes().absorbing == ["b"]
    assert chain.absorption().times == pytest.approx([3, 0])  # One move in three leaves a.


def test_a_move_that_em_shrinks_only_slowly_ends_at_zero():
    # With p for staying in a, the likelihood is p·(1 − p) + (1 − p) = 1 − p², which is flat at its peak.
    chain = cw.MarkovChain().fit(["a", None, "b", "b"])
    assert chain.transition_.tolist() == [[0, 1], [0, 1]] and not chain.notes_


def test_a_rare_move_that_happened_only_inside_a_gap_is_kept():
    chain = cw.MarkovChain().fit([*"a" * 100_000, None, *"bb"])
    assert chain.transition_[0, 1] == pytest.approx(1e-5, rel=1e-3)
