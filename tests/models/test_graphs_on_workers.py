"""The CRF and Bayesian networks, on a real cluster."""

import pickle

import dask.array as da
import dask.bag as db
import numpy as np
import pandas as pd
import pytest
from dask_forms import as_bag, as_frame
from numpy.testing import assert_allclose

import chalkwork as cw
from chalkwork.models.bayesnet.evidence import encode
from chalkwork.models.bayesnet.fitting import Evidence

pytestmark = pytest.mark.filterwarnings("ignore::chalkwork.FitWarning")


def items(count=400):
    """The last label and some words occur only in the last rows."""
    rng = np.random.default_rng(0)
    tags = rng.integers(0, 2, count) + (np.arange(count) > count - 20)
    words = [f"w{number}" for number in tags * 3 + rng.integers(0, 5, count)]
    frame = pd.DataFrame(
        {"word": words, "size": rng.normal(tags), "sentence": np.sort(rng.integers(0, 60, count))}
    )
    return frame, pd.Series(np.array(["N", "V", "X"])[tags])


FORMS = {
    "features": lambda rows: rows[["word", "size"]].to_dict("records"),
    "words": lambda rows: rows["word"].tolist(),
    "columns": lambda rows: rows[["size"]].to_numpy(),
}


def assert_same_crf(found, wanted):
    assert found.classes_ == wanted.classes_
    assert_allclose(found.history_, wanted.history_, rtol=1e-9)
    assert_allclose(found.transition_, wanted.transition_, atol=1e-9)
    assert found.state_features_ == pytest.approx(wanted.state_features_, abs=1e-9)


@pytest.mark.parametrize("form", FORMS)
def test_a_crf_on_a_bag(form, cluster):
    frame, tags = items()
    X = [FORMS[form](rows) for _name, rows in frame.groupby("sentence")]
    y = [some.tolist() for _name, some in tags.groupby(frame["sentence"])]
    X[len(X) // 3], y[len(X) // 3] = X[0][:0], []  # All that one partition has.
    wanted, found = (cw.CRF(0.1, 0.5, 8, tol=0).fit(*data) for data in [(X, y), (as_bag(X), as_bag(y))])
    assert_same_crf(found, wanted)
    assert isinstance(labels := found.predict(as_bag(X)), db.Bag) and labels.compute() == wanted.predict(X)
    assert found.log_likelihood(as_bag(X), y) == pytest.approx(wanted.log_likelihood(X, y), rel=1e-9)
    assert found.score(as_bag(X), as_bag(y)) == wanted.score(X, y)
    assert found.explain(as_bag(X), y=as_bag(y)).check() > 0


def test_a_crf_on_a_frame_whose_sentences_straddle_partitions(cluster):
    frame, tags = items()
    X = [FORMS["features"](rows) for _name, rows in frame.groupby("sentence")]
    wanted = cw.CRF(max_iter=8, tol=0).fit(
        X, [some.tolist() for _name, some in tags.groupby(frame["sentence"])]
    )
    for rows, y in (frame, tags), (as_frame(frame), as_frame(tags)):
        assert_same_crf(found := cw.CRF(max_iter=8, tol=0).fit(rows, y, sequence="sentence"), wanted)
        assert (
            np.asarray(found.predict(rows, sequence="sentence")).tolist()
            == np.concatenate(wanted.predict(X)).tolist()
        )
        shares = [list(item.values()) for sentence in wanted.predict_marginals(X) for item in sentence]
        assert_allclose(np.asarray(found.predict_marginals(rows, sequence="sentence")), shares, atol=1e-9)
    with pytest.raises(cw.InputError, match="sequence="):
        wanted.predict(as_frame(frame))


@pytest.mark.parametrize("gaps, hidden", [(0, False), (0.1, False), (0.1, True)])
def test_a_network(gaps, hidden, cluster):
    truth = cw.BayesNet.example("sprinkler")
    rows, (first, *_others, last) = truth.sample(600, rng=0), truth.variables_
    rows = rows.sort_values(last).mask(np.random.default_rng(0).random(rows.shape) < gaps)
    rows = rows.drop(columns=[first] * hidden)
    settings = {
        "states": {first: 2} if hidden else None,
        "n_init": 2,
        "max_iter": 5,
        "tol": 0,
        "random_state": 0,
    }
    wanted, found = (cw.BayesNet(truth.parents_, **settings).fit(X) for X in (rows, as_frame(rows)))
    assert found.states_ == wanted.states_ and found.notes_ == wanted.notes_
    for name in truth.variables_:
        assert_allclose(found.tables_[name], wanted.tables_[name], atol=1e-9)
    assert found.log_likelihood(as_frame(rows)) == pytest.approx(wanted.log_likelihood_, rel=1e-9)
    assert isinstance(best := found.predict(as_frame(rows), last), da.Array)
    assert best.compute().tolist() == wanted.predict(rows, last).tolist()
    assert found.explain(as_frame(rows)).check() > 0


def crf_fit(**options):
    frame, tags = items()
    return cw.CRF(0.1, 0.5).fit(frame, tags, sequence="sentence", **options)


def network_fit(**options):
    truth = cw.BayesNet.example("sprinkler")
    hidden = truth.variables_[0]
    return cw.BayesNet(truth.parents_, {hidden: 2}, random_state=0).fit(
        truth.sample(500, rng=0).drop(columns=hidden), **options
    )


@pytest.mark.parametrize("fit", [crf_fit, network_fit])
def test_a_fit_that_is_cut_short_resumes_to_the_same_answer(fit, tmp_path, monkeypatch):
    monkeypatch.setattr("chalkwork.engine.checkpoint._WORK_PER_WRITE", 0)
    path, steps, most = tmp_path / "fit.cw", [], None

    def count(step):
        steps.append(step)
        if len(steps) == most:
            raise KeyboardInterrupt

    monkeypatch.setattr("chalkwork.engine.progress.count", count)
    wanted, whole = fit().to_dict(), len(steps)
    most = whole + whole // 2
    with pytest.raises(KeyboardInterrupt):
        fit(checkpoint=path)
    assert "had not finished" in cw.load(path).notes_[0]
    assert fit(checkpoint=path).to_dict() == wanted == cw.load(path).to_dict()
    assert len(steps) <= 2 * whole + 1


def test_a_part_that_moves_between_workers_after_use_gives_the_same_sums():
    network = cw.BayesNet.example("sprinkler")
    rows = network.sample(100, rng=0).mask(np.random.default_rng(0).random((100, 4)) < 0.3)
    part, entries = Evidence(encode(network._graph, rows), network._graph), network._network.entries
    wanted = part.expect(entries)
    part.expect(np.full(len(entries), 0.5))
    assert_allclose(np.hstack(pickle.loads(pickle.dumps(part)).expect(entries)), np.hstack(wanted))
