"""Inference, sampling and learning, against the full joint table and against pyAgrum."""

import itertools
import json
import math
import pickle
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone

import chalkwork as cw

NETWORKS = {
    "asia": (8, 8, 18), "alarm": (37, 46, 509), "child": (20, 25, 230), "insurance": (27, 52, 1008),
    "hailfinder": (56, 66, 2656), "hepar2": (70, 123, 1453), "win95pts": (76, 112, 574),
    "andes": (223, 338, 1157), "pigs": (441, 592, 5618),
}  # fmt: skip


def random_network(seed, count=7, zeros=0.15, sizes=(1, 2, 2, 2, 3, 3, 4)):
    rng = np.random.default_rng(seed)
    names, states = [f"v{v}" for v in range(count)], rng.choice(sizes, count).tolist()
    parents, tables = {}, {}
    for v in rng.permutation(count):
        above = rng.permutation(v)[: rng.integers(4)]
        table = rng.uniform(0.05, 1, [*(states[u] for u in above), states[v]])
        table[(rng.random(table.shape) < zeros) & (table < table.max(axis=-1, keepdims=True))] = 0
        parents[names[v]], tables[names[v]] = [names[u] for u in above], table / table.sum(-1, keepdims=True)
    return cw.BayesNet(parents, None, tables)


def full_joint(net, evidence={}):  # noqa: B006
    axis = {name: at for at, name in enumerate(net.variables_)}
    operands = []
    for name, table in net.tables_.items():
        operands += [table, [axis[u] for u in [*net.parents_[name], name]]]
        if pd.notna(seen := evidence.get(name)):
            operands += [np.array([state == seen for state in net.states_[name]], float), [axis[name]]]
    return np.einsum(*operands, list(axis.values()))


def margin(net, joint, names):
    return np.einsum(joint, range(joint.ndim), [net.variables_.index(name) for name in names]) / joint.sum()


def gappy(net, n, seed, share=0.5):
    rows = net.sample(n, rng=seed)
    return rows.mask(np.random.default_rng(seed).random(rows.shape) < share)


def star(chances):
    tables = {"cause": [0.5, 0.5]} | {f"c{at}": [[1 - a, a], [1 - b, b]] for at, (a, b) in enumerate(chances)}
    return cw.BayesNet([("cause", name) for name in tables if name != "cause"], tables=tables)


def grid(side):
    cells = list(itertools.product(range(side), repeat=2))
    parents = {f"{i}_{j}": [f"{i - 1}_{j}"] * (i > 0) + [f"{i}_{j - 1}"] * (j > 0) for i, j in cells}
    rng = np.random.default_rng(0)
    return cw.BayesNet(
        parents, tables={name: rng.dirichlet([2, 2], [2] * len(above)) for name, above in parents.items()}
    )


@pytest.mark.parametrize("seed", range(25))
def test_one_row_agrees_with_enumeration(seed):
    net = random_network(seed)
    evidence = gappy(net, 1, seed, 0.6).iloc[0].dropna().to_dict()
    joint, names = full_joint(net, evidence), net.variables_[: 1 + seed % 3][::-1]
    found, query, best = net.marginals(evidence), net.query(names, evidence), net.most_probable(evidence)
    for name, chances in found.probabilities.items():
        assert list(chances.values()) == pytest.approx(margin(net, joint, [name]), abs=1e-13)
    assert query.table == pytest.approx(margin(net, joint, names), abs=1e-13)
    assert [found.log_evidence, query.log_evidence] == pytest.approx([math.log(joint.sum())] * 2, abs=1e-12)
    assert joint[tuple(best.states.values())] == pytest.approx(joint.max(), rel=1e-12)
    assert best.probability == pytest.approx(joint.max() / joint.sum())
    for result in found, query, best, net.likelihood_weighting(evidence, 3000, rng=0):
        assert result.explain().check() > 0 and str(result.explain("zh")) and str(result.summary())
        json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize("seed", range(6))
def test_a_frame_agrees_with_enumeration(seed):
    net = random_network(seed, 6)
    rows = gappy(net, 19, seed).assign(v2=net.sample(19, rng=seed).v2).drop(columns="v4")
    joints = [full_joint(net, row) for row in rows.to_dict("records")]
    for name, chances in net.marginals(rows).probabilities.items():
        expected = np.array([margin(net, joint, [name]) for joint in joints])
        assert np.transpose(list(chances.values())) == pytest.approx(expected, abs=1e-13)
    others = [margin(net, full_joint(net, row | {"v1": None}), ["v1"]) for row in rows.to_dict("records")]
    assert net.predict_proba(pl.DataFrame(rows.to_dict("list")), "v1") == pytest.approx(np.array(others))
    assert net.log_likelihood(rows) == pytest.approx(sum(math.log(joint.sum()) for joint in joints))
    assert net.explain(rows).check() > 2


@pytest.mark.parametrize("seed", range(4))
def test_a_step_of_em_agrees_with_enumeration(seed):
    net = random_network(seed, 5, zeros=0)
    rows = gappy(net, 21, seed, 0.2).assign(v3=net.sample(21, rng=seed).v3)
    fitted = clone(net).set_params(prior=0.5, max_iter=1, tol=0).fit(rows)
    joints = [full_joint(net, row) for row in rows.to_dict("records")]
    for name, table in fitted.tables_.items():
        counts = 0.5 + sum(margin(net, joint, [*net.parents_[name], name]) for joint in joints)
        assert table == pytest.approx(counts / counts.sum(axis=-1, keepdims=True))
    assert fitted.log_likelihood_ == pytest.approx(fitted.log_likelihood(rows)) and not fitted.converged_
    assert fitted.explain(rows).check() > 3


@pytest.mark.parametrize("n_rows", [1, 5])
def test_logarithms_agree_with_enumeration(n_rows):
    net, rows = star([(1e-100, 3e-100)] * 5), [dict.fromkeys(["c0", "c1", "c2", "c3"], 1)] * n_rows
    found = net.marginals(rows)
    assert found.probabilities["cause"][1] == pytest.approx([81 / 82] * n_rows)
    assert found.probabilities["c4"][1] == pytest.approx([244e-100 / 82] * n_rows, rel=1e-9, abs=0)
    assert found.log_evidence == pytest.approx([math.log(41) - 400 * math.log(10)] * n_rows)


@pytest.mark.parametrize("seed", range(12))
def test_d_separation_is_independence_in_the_numbers(seed):
    net = random_network(seed, 6, zeros=0, sizes=(2,))
    joint = full_joint(net)
    for a, b in itertools.combinations(net.variables_, 2):
        rest = [name for name in net.variables_ if name not in (a, b)]
        for given in (), rest[:1], rest[-1:], rest[1:3], rest:
            p = margin(net, joint, [a, b, *given])
            apart = np.allclose(
                p * p.sum((0, 1)), p.sum(0, keepdims=True) * p.sum(1, keepdims=True), 1e-12, 0
            )
            result = net.independent(a, b, given)
            assert result.value == bool(result) == apart == all(path["blocked_at"] for path in result.paths)


def test_the_working_of_d_separation_gives_reasons_and_is_bounded():
    net = cw.BayesNet("a -> c -> d, b -> c, e -> a, e -> b")
    text = str(net.independent("a", "b", ["d", "e"]).explain())
    assert "Open: a → c ← b" in text and "descendant d is observed" in text and "Blocked: a ← e → b" in text
    result = grid(30).independent("0_0", "29_29", ["28_29", "29_28"])
    assert result.value and len(result.paths) == 10 and "covers every other path" in str(result.explain())


def test_textbook_answers():
    calls = cw.BayesNet.example("burglary").query("burglary", {"john": True, "mary": "YES"})
    assert calls.probabilities["yes"] == pytest.approx(0.284, abs=5e-4)
    wet = cw.BayesNet.example("sprinkler").marginals({"wet": "yes"})
    assert [wet.probabilities["rain"]["yes"], math.exp(wet.log_evidence)] == pytest.approx(
        [0.708, 0.6471], abs=1e-4
    )
    fair, differ = ["1/2", "1/2"], [[1, 0], [0, 1], [0, 1], [1, 0]]
    coins = cw.BayesNet(
        "first -> differ, second -> differ", tables={"first": fair, "second": fair, "differ": differ}
    )
    assert coins.independent("first", "second") and not coins.independent("first", "second", "differ")
    assert coins.query("first", {"differ": 1, "second": 0}).probabilities == {0: 0, 1: 1}


@pytest.mark.parametrize(
    ("chances", "expected"),
    [
        ([(0.001, 0.00101)] * 120, 0.767463),
        ([(0.001, 0.0010001)] * 5000, 1 / (1 + 1.0001**-5000)),
        ([(1e-9, 0.9)] * 2500 + [(0.9, 1e-9)] * 2500 + [(0.1, 0.3)], 0.75),
    ],
)
def test_many_unlikely_children_do_not_underflow(chances, expected):
    net = star(chances)
    evidence = dict.fromkeys(net.variables_[1:], 1)
    query, found, best = net.query("cause", evidence), net.marginals(evidence), net.most_probable(evidence)
    answers = [query.probabilities[1], found.probabilities["cause"][1], best.probability]
    assert [*answers, *net.predict_proba([evidence] * 4, "cause")[:, 1]] == pytest.approx(
        [expected] * 7, abs=1e-6
    )
    assert all(result.explain().check() for result in (query, found, best))
    assert net.likelihood_weighting(evidence, 1000, rng=0).probabilities["cause"][1] == pytest.approx(
        expected, abs=0.06
    )


def test_impossible_evidence_is_named():
    net, evidence = (
        cw.BayesNet.example("sprinkler"),
        {"cloudy": "yes", "sprinkler": "no", "rain": "no", "wet": "yes"},
    )
    for ask in net.marginals, net.most_probable, net.log_likelihood, lambda given: net.query("cloudy", given):
        with pytest.raises(cw.InputError, match=r"probability 0 to sprinkler = no, rain = no, wet = yes\."):
            ask(evidence)
    with pytest.raises(cw.InputError, match="Row 41 is impossible"):
        net.predict_proba([{"wet": "no"}] * 40 + [evidence], "cloudy")
    with pytest.raises(cw.InputError, match="None of the 50 samples"):
        net.likelihood_weighting(evidence, 50)


def test_what_cannot_fit_is_refused_and_small_parts_are_still_answered():
    loose = cw.BayesNet(tables={f"v{v}": [0.25] * 4 for v in range(18)})
    with pytest.raises(cw.LimitError, match="68,719,476,736 entries"):
        loose.query(loose.variables_)
    net, corner = grid(40), grid(40).tables_
    for ask in net.marginals, net.most_probable:
        with pytest.raises(cw.LimitError, match="likelihood weighting"):
            ask({"39_39": 0})
    by_bayes = corner["0_0"] * corner["0_1"][:, 1] * corner["1_0"][:, 0]
    near = {"0_1": 1, "1_0": 0}
    for evidence in near, near | {"39_39": 0}:
        assert net.query("0_0", evidence).table == pytest.approx(by_bayes / by_bayes.sum())
        assert net.predict_proba([evidence], "0_0")[0] == pytest.approx(by_bayes / by_bayes.sum())
    assert net.query("0_0", evidence).explain().check() and math.isnan(
        net.query("0_0", evidence).log_evidence
    )
    rows = net.sample(4, rng=0)
    assert np.all(
        net.score_samples(rows.mask(np.arange(1600) % 4 == np.arange(4)[:, None])) > net.score_samples(rows)
    )
    assert net.likelihood_weighting({"39_39": 0}, 500, rng=0).ess > 100


@pytest.mark.parametrize("seed", range(8))
def test_answers_put_together_from_small_plans_are_the_same(seed, monkeypatch):
    net = random_network(seed, 14, sizes=(2, 3))
    rows = gappy(net, 6, seed, 0.4)
    whole, answered = net.marginals(rows).probabilities, 0
    for most in 400, 200, 150, 120, 100, 80, 60:
        monkeypatch.setattr("chalkwork.models.bayesnet.planning.MOST_CELLS", most)
        with suppress(cw.LimitError):
            for name, chances in clone(net).marginals(rows).probabilities.items():
                assert np.array([*chances.values()]) == pytest.approx(np.array([*whole[name].values()]))
            answered += 1
    assert answered


def test_a_deep_chain_agrees_with_the_matrix_power():
    names, move = [f"t{t}" for t in range(3001)], np.array([[0.9999, 0.0001], [0.0003, 0.9997]])
    net = cw.BayesNet(" -> ".join(names), tables=dict.fromkeys(names, move) | {"t0": [1, 0]})
    assert net.query("t3000").table == pytest.approx(np.linalg.matrix_power(move, 3000)[0])
    assert set(net.most_probable().states.values()) == {0} and net.independent("t0", "t3000", "t7")
    assert len(str(net.independent("t0", "t3000").explain()) + str(net.marginals().explain())) < 20_000


@pytest.mark.filterwarnings("ignore:.*never its state")
@pytest.mark.parametrize("name", NETWORKS)
def test_the_reference_networks_agree_with_pyagrum(name, shared_path, tmp_path):
    gum = pytest.importorskip("pyagrum")
    path = shared_path(f"networks/{name}.bif")
    net = cw.BayesNet.read(path)
    assert (len(net.variables_), sum(map(len, net.parents_.values())), net.n_parameters_) == NETWORKS[name]
    net.write(tmp_path / "out.bif")
    assert cw.BayesNet.read(tmp_path / "out.bif").to_dict() == net.to_dict()
    rows, states = gappy(net, 5, 0, 0.8), net.states_
    batch = net.marginals(rows).probabilities
    # pyAgrum cannot read child's own names.
    for row, file in enumerate([tmp_path / "out.bif"] + [path] * (name != "child")):
        theirs, evidence = (
            gum.LazyPropagation(peer := gum.loadBN(str(file))),
            rows.iloc[row].dropna().to_dict(),
        )
        theirs.setEvidence({variable: states[variable].index(state) for variable, state in evidence.items()})
        for variable, chances in net.marginals(evidence).probabilities.items():
            expected = pytest.approx(theirs.posterior(peer.idFromName(variable)).tolist(), abs=2e-6)
            assert (
                list(chances.values()) == expected and [p[row] for p in batch[variable].values()] == expected
            )


def test_asias_known_answers(shared_path):
    found = cw.BayesNet.read(shared_path("networks/asia.bif")).marginals({"asia": "yes", "dysp": "yes"})
    answers = [
        math.exp(found.log_evidence),
        *(found.probabilities[name]["yes"] for name in ("tub", "lung", "bronc")),
    ]
    assert answers == pytest.approx([0.004501375, 0.087750964983, 0.099525145095, 0.811402071589], abs=1e-12)


def test_samples_follow_the_joint_and_weighting_has_honest_errors():
    net = random_network(3, 4, sizes=(2, 3))
    joint, counts = full_joint(net), np.zeros(full_joint(net).shape)
    np.add.at(counts, tuple(net.sample(200_000, rng=0).to_numpy().T), 1)
    assert np.all(np.abs(counts - 200_000 * joint) <= 4.5 * np.sqrt(200_000 * joint))
    net = cw.BayesNet.example("sprinkler")
    runs = [net.likelihood_weighting({"wet": "yes"}, 1000, rng=seed) for seed in range(300)]
    scores = [
        (run.probabilities["rain"]["yes"] - 0.4581 / 0.6471) / run.standard_errors["rain"]["yes"]
        for run in runs
    ]
    assert runs[0].probabilities["wet"] == {"yes": 1, "no": 0} and runs[0].standard_errors["wet"]["yes"] == 0
    assert abs(np.mean(scores)) < 0.2 and 0.88 < np.std(scores) < 1.12
    with pytest.warns(cw.FitWarning, match="worth only"):
        cw.BayesNet.example("burglary").likelihood_weighting({"alarm": "yes"}, 3000, rng=0)


def test_counting_with_and_without_a_prior():
    rows = pd.DataFrame({"a": list("xxxyy"), "b": [1, 1, 2, 2, 2], "id": range(5)})
    plain = cw.BayesNet("a -> b").fit(rows)
    assert plain.states_ == {"a": ["x", "y"], "b": [1, 2]} and plain.tables_["b"][0].tolist() == [
        2 / 3,
        1 / 3,
    ]
    assert plain.log_likelihood([{"a": "y", "b": 1}]) == pytest.approx(math.log(0.4 * 5e-7), abs=1e-5)
    for settings, expected in [
        ({"prior": 0}, [0, 1]),
        ({"prior": 1}, [1 / 4, 3 / 4]),
        ({"prior_rows": 2}, [1 / 6, 5 / 6]),
        ({"prior": {"b": {"x": [1, 1], "y": [5, 1]}}}, [5 / 8, 3 / 8]),
    ]:
        fitted = cw.BayesNet("a -> b", **settings).fit(pl.DataFrame(rows.to_dict("list")))
        assert fitted.tables_["b"][1] == pytest.approx(expected) and fitted.explain(rows).check()
    with pytest.warns(cw.FitWarning, match=r"P\(b \| a = z\)"):
        assert cw.BayesNet("a -> b", {"a": list("xyz")}).fit(rows).tables_["b"][2].tolist() == [0.5, 0.5]


def test_em_recovers_the_tables_whatever_the_order_names_or_threads():
    truth = cw.BayesNet.example("sprinkler")
    rows = gappy(truth, 40_000, 0, 0.3)
    fitted = cw.BayesNet(truth.parents_, truth.states_).fit(rows)
    assert fitted.converged_ and fitted.log_likelihood_ > truth.log_likelihood(rows)
    other = cw.BayesNet(dict(reversed(truth.parents_.items()))).fit(
        rows.iloc[::-1, ::-1].replace({"yes": "是", "no": "否"})
    )
    for name, table in truth.tables_.items():
        assert fitted.tables_[name] == pytest.approx(table, abs=0.025)
        assert np.flip(other.tables_[name]) == pytest.approx(fitted.tables_[name], abs=1e-6)
    try:
        cw.set_threads(1)
        assert clone(fitted).fit(rows).to_dict() == fitted.to_dict()
    finally:
        cw.set_threads(None)


def test_a_hidden_cause_is_found():
    truth = star([(0.1, 0.8), (0.2, 0.9), (0.7, 0.1), (0.3, 0.9)])
    rows = truth.sample(8000, rng=0).drop(columns="cause")
    with pytest.raises(cw.InputError, match="never shows “cause”"):
        cw.BayesNet(truth.parents_).fit(rows)
    with pytest.warns(cw.FitWarning, match="hidden"):
        fitted = cw.BayesNet(truth.parents_, {"cause": 2}, random_state=0).fit(rows)
    assert sorted(fitted.tables_["c0"][:, 1]) == pytest.approx([0.1, 0.8], abs=0.03)
    assert fitted.log_likelihood_ > truth.log_likelihood(rows) and fitted.explain(rows).check()
    with pytest.warns(cw.FitWarning, match="hidden"):
        from_even_tables = star([(0.5, 0.5)] * 4).set_params(random_state=0).fit(rows)
    assert from_even_tables.log_likelihood_ == pytest.approx(fitted.log_likelihood_, abs=0.01)


def test_cells_match_states_by_meaning_or_are_named():
    states = {"a": ["TRUE", "FALSE"], "b": ["1", "2"], "c": ["None", "NA"], "d": [0, 1]}
    net = cw.BayesNet(None, states, dict.fromkeys(states, (0.25, 0.75)))
    rows = {"A": [True, None], "b": [1.0, np.nan], "c": ["None", "NA"], "d": ["0.0", " "]}
    for frame in (
        pd.DataFrame(rows),
        pl.DataFrame(rows),
        pd.DataFrame(rows).convert_dtypes(),
        pd.DataFrame(rows, dtype="category"),
    ):
        long = pl.concat([frame] * 60) if isinstance(frame, pl.DataFrame) else pd.concat([frame] * 60)
        assert np.exp(net.score_samples(frame)) == pytest.approx([0.25**4, 0.75])
        assert np.exp(net.score_samples(long)) == pytest.approx([0.25**4, 0.75] * 60)
    with pytest.raises(cw.InputError, match="Row 2 of column “a” is “maybe”"):
        net.score_samples(pd.DataFrame({"a": ["true", "maybe"]}))
    with pytest.raises(cw.InputError, match="no state “0”"):
        net.marginals({"a": 0})
    with pytest.warns(cw.FitWarning, match="never its state “None”"):
        net.score_samples(pd.DataFrame({"c": [np.nan, "NA"]}))
    with pytest.warns(cw.FitWarning, match="If it holds “sprinkler”"):
        cw.BayesNet.example("sprinkler").predict([{"sprinkle": "yes", "wet": "yes"}], "rain")


@pytest.mark.parametrize(
    "table",
    [
        [[0.25, 0.75], [1, 0]],
        {"y": ["1", "0"], "x": ["1/4", "3/4"]},
        {("x",): {"on": "1/4", "off": 0.75}, ("y",): {"on": 1}},
        [{"on": 0.25, "off": 0.75}, {"on": 1}],
        pd.DataFrame({"off": [0, 0.75], "on": [1, 0.25]}, ["y", "x"]),
    ],
)
def test_tables_as_people_type_them(table):
    net = cw.BayesNet({"b": "a"}, {"b": ["on", "off"]}, {"a": {"x": "1/3", "y": "2/3"}, "b": table})
    assert net.query("b").probabilities == pytest.approx({"on": 0.75, "off": 0.25})


@pytest.mark.parametrize(
    ("arcs", "table", "message"),
    [
        ("a -> b -> a", [[1, 0]] * 2, "cycle, a → b → a"),
        ("a -> b", {"x": [1, 0]}, r"no row for P\(b \| a = y\)"),
        ("a -> b", [[1, 0], [0.5, 0.4]], r"P\(b \| a = y\) add up to 0.9"),
        ("a -> b", {"x": [1, 0], "z": [1, 0]}, "“z”, which is not a state of “a”"),
        ("a -> b", [[1, 0], [1.5, -0.5]], r"P\(b \| a = y\) has a negative"),
        ("a -> b", [[1, 0]] * 3, "2 numbers for each of the 2 settings"),
        ("a -> b -> c", [[1, 0]] * 2, "“c” has no table"),
    ],
)
def test_a_faulty_network_is_refused(arcs, table, message):
    with pytest.raises(cw.InputError, match=message):
        cw.BayesNet(arcs, {"a": ["x", "y"]}, {"a": [0.5, 0.5], "b": table})


def test_saving_pickling_and_refitting(tmp_path):
    net = cw.BayesNet.example("sprinkler").set_params(prior={"wet": 2})
    rows, before = gappy(net, 80, 1, 0.2), net.query("rain", {"wet": "yes"})
    text = str(before.explain())
    for model in net, clone(net).fit(rows), cw.BayesNet("rain -> wet", random_state=0).fit(rows):
        model.save(tmp_path / "net.cw")
        for twin in cw.load(tmp_path / "net.cw"), pickle.loads(pickle.dumps(model)):
            assert twin.to_dict() == model.to_dict() and str(twin.explain(rows)) == str(model.explain(rows))
            assert twin.fit(rows).to_dict() == clone(model).fit(rows).to_dict()
    net.fit(rows)
    assert str(before.explain()) == text


def test_the_stored_model_still_opens():
    """Fitted with prior=1 to a = x, x, x, y, y and b = 1, 1, 2, 2, 2. Never write it again."""
    net = cw.load(Path(__file__).parent / "stored" / "v1-bayesnet.cw")
    assert (
        net.query("b", {"a": "y"}).probabilities == pytest.approx({1: 0.25, 2: 0.75})
        and net.explain().check()
    )


def test_pictures_show_the_posteriors_or_a_neighbourhood():
    texts = [text.get_text() for text in cw.BayesNet.example("sprinkler").plot({"wet": "yes"}).axes[0].texts]
    assert {"rain", "70.8%", "100%"} <= set(texts)
    axes = grid(8).query("4_4").plot().axes[0]
    assert {"4_4", "3_4", "A part of the network: 20 of 64 variables"} <= {
        text.get_text() for text in axes.texts
    }
    boxes = [patch.get_bbox() for patch in axes.patches if not patch.get_fill()]
    assert len(boxes) == 20 and not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_a_conflict_far_from_the_question_is_found_in_a_network_too_large_to_sum():
    net, copy = grid(40), [[1, 0], [0, 1]]
    net = cw.BayesNet(
        net.parents_ | {"a": "39_39", "b": "39_39"}, tables=net.tables_ | {"a": copy, "b": copy}
    )
    near = {"0_2": 1, "1_1": 0, "1_0": 0}
    agreeing, conflicting = near | {"a": 0, "b": 0}, near | {"a": 0, "b": 1}
    assert net.query("0_0", agreeing).table == pytest.approx(net.query("0_0", near).table)
    for asked in "0_0", ["0_0", "0_1"]:
        with pytest.raises(cw.InputError, match=r"probability 0 to a = 0, b = 1\."):
            net.query(asked, conflicting)
    with pytest.raises(cw.InputError, match="Row 3 is impossible"):
        net.predict_proba([agreeing, near, conflicting], "0_0")


def test_evidence_that_cannot_be_proved_possible_is_refused():
    """Each cell is 1 if a parent is, so the zeros alone make too large a problem."""
    parents = grid(40).parents_
    tables = {name: [[0.99, 0.01]] + [[0, 1]] * (2 ** len(above) - 1) for name, above in parents.items()}
    net, near = cw.BayesNet(parents, tables=tables | {"0_0": [0.5, 0.5]}), {"0_1": 1, "1_0": 1}
    assert net.query("0_0", near | {"39_39": 1}).table[0] == pytest.approx(1e-4 / (1 + 1e-4))
    with pytest.raises(cw.LimitError, match="too large to tell"):
        net.query("0_0", near | {"39_39": 0})


@pytest.mark.parametrize("seed", range(10))
def test_a_question_planned_in_the_whole_networks_order_agrees_with_enumeration(seed, monkeypatch):
    monkeypatch.setattr("chalkwork.models.bayesnet.inference._WORK_PER_PLAN", 0)
    net = random_network(seed, 11)
    row = gappy(net, 1, seed, 0.7).assign(v0=None, note=0.5)
    joint = full_joint(net, row.iloc[0])
    for name in net.variables_:
        assert net.query(name, row).table == pytest.approx(margin(net, joint, [name]), abs=1e-13)
