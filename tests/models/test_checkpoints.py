"""Fits that lose a worker or their client, and checkpoints."""

import os
import signal
import subprocess
import sys
import time

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster

import chalkwork as cw
from chalkwork.engine import em
from chalkwork.models.mixture.problem import MixtureProblem

pytestmark = pytest.mark.filterwarnings("ignore::chalkwork.FitWarning")
# The groups overlap, so that EM is slow and leaps.
X = np.random.default_rng(0).normal(size=(900, 2)) + 1.5 * (np.arange(900) // 30 % 3)[:, None]
LONG = np.tile(X, (10, 1)) + np.random.default_rng(1).normal(size=(9000, 2))
SPIKED = np.r_[X[:, 0], np.full(40, 9.0)]
FITS = {
    "choice of k": (lambda: cw.Mixture(max_k=3, n_init=3, random_state=0), X),
    "borrowed spread": (lambda: cw.Mixture(max_k=3, n_init=2, random_state=0), SPIKED),
    "plain steps": (lambda: cw.Mixture(3, n_init=1, max_iter=30, tol=0, random_state=0), X),
    "hmm": (lambda: cw.HMM(4, n_init=3, random_state=np.random.RandomState(0)), X),
    "k-means": (lambda: cw.KMeans(7, tol=0, random_state=np.random.default_rng(0)), LONG),
}


@pytest.fixture
def iterations(monkeypatch):
    """Counts EM's iterations on the data itself, and ends the fit when there are ``stop_at``."""

    class Counter:
        done, stop_at = 0, None

    judge = em.Run._judge

    def counted(run):
        Counter.done += type(run) is not em.Run
        if Counter.done == Counter.stop_at:
            raise KeyboardInterrupt
        judge(run)

    monkeypatch.setattr(em.Run, "_judge", counted)
    monkeypatch.setattr("chalkwork.engine.checkpoint._WORK_PER_WRITE", 0)
    monkeypatch.setattr(os, "fsync", lambda _file: None)
    return Counter


@pytest.mark.parametrize("name", FITS)
def test_a_fit_stopped_again_and_again_ends_the_same_and_repeats_no_work(name, tmp_path, iterations):
    (make, data), path = FITS[name], tmp_path / "fit.cw"
    expected = make().fit(data).to_dict()
    assert make().fit(data, checkpoint=tmp_path / "whole.cw").to_dict() == expected
    whole, iterations.done = iterations.done, 0
    stops = np.linspace(2, whole, 7).astype(int)
    for iterations.stop_at in stops:
        with pytest.raises(KeyboardInterrupt):
            make().fit(data, checkpoint=path)
        opened = cw.load(path)
        assert np.isfinite(opened.score(data)) and "had not finished" in str(opened.summary())
    iterations.stop_at = None
    for _again in range(2):
        assert make().fit(data, checkpoint=path).to_dict() == expected == cw.load(path).to_dict()
        assert iterations.done == whole + len(stops)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["fit.cw", "whole.cw"]


def test_an_unseeded_fit_resumes_with_its_own_starts(tmp_path, iterations):
    first = cw.Mixture(5, n_init=6, max_iter=4).fit(X, checkpoint=tmp_path / "fit.cw")
    iterations.done = 0
    assert (
        cw.Mixture(5, n_init=6, max_iter=4).fit(X, checkpoint=tmp_path / "fit.cw").to_dict()
        == first.to_dict()
    )
    assert iterations.done == 0


def test_a_file_that_is_not_this_fits_is_refused_and_left_alone(tmp_path):
    path, changed = tmp_path / "fit.cw", X.copy()
    changed[500, 1] += 1e-9
    start, other = (cw.HMM(2, max_iter=count, random_state=0).fit(X) for count in (1, 2))
    model = cw.HMM(init=start).fit(X, checkpoint=path)

    def refused(words, model, *data, **named):
        before = path.read_bytes()
        with pytest.raises(cw.InputError, match=words):
            model.fit(*data, **named, checkpoint=path)
        assert path.read_bytes() == before

    refused("other data", model, changed)
    refused("other data", model, X[::-1])
    refused("other data", model, X, [400, 500])
    refused("other data", model, X, states=[0, 1] + [-1] * 898)
    refused("other settings", cw.HMM(init=other), X)
    refused("other settings", cw.HMM(init=start, tol=1e-3), X)
    refused("is a checkpoint of", cw.KMeans(2), X)
    path.write_bytes(path.read_bytes()[:-200])
    refused("damaged", model, X)
    model.save(path)
    refused("not a checkpoint", model, X)
    path.write_text("a,b\n1,2\n")
    refused("not a chalkwork model", model, X)
    path.write_text("")
    cw.Mixture(2).fit(X, checkpoint=path)
    refused("other data", cw.Mixture(2), X, sample_weight=np.arange(900))
    with pytest.raises(cw.InputError, match="must be the path"):
        model.fit(X, checkpoint=True)


CLIENT = """
import sys, chalkwork as cw, dask.array as da, distributed, numpy as np
with distributed.Client(sys.argv[1]):
    X = da.from_array(np.load("x.npy"), 450)
    cw.Mixture(max_k=3, n_init=2, random_state=0).fit(X, checkpoint="fit.cw")
"""


def test_the_client_is_killed_in_mid_fit(cluster, tmp_path):
    np.save(tmp_path / "x.npy", X)
    path, command = tmp_path / "fit.cw", [sys.executable, "-c", CLIENT, cluster.scheduler.address]
    with subprocess.Popen(command, cwd=tmp_path) as client:
        while client.poll() is None and not (path.exists() and cw.load(path).n_components_ > 1):
            time.sleep(0.02)
        client.kill()
    assert cw.load(path).stop_reason_ == "interrupted" and np.isfinite(cw.load(path).score(X))
    model, data = cw.Mixture(max_k=3, n_init=2, random_state=0), da.from_array(X, 450)
    resumed = model.fit(data, checkpoint=path).to_dict()
    with dask.config.set(scheduler="sync"):
        assert resumed == model.fit(data).to_dict()


def test_a_worker_is_killed_in_mid_fit(monkeypatch):
    start = cw.Mixture(3, max_iter=1, random_state=0).fit(X)
    expected = cw.Mixture(init=start, max_iter=6, tol=0).fit(X)
    expect, passes = MixtureProblem.expect, []

    def killing(problem, parameters):
        passes.append(parameters)
        if len(passes) == 3:
            busiest = max((held := client.has_what()), key=lambda worker: len(held[worker]))
            os.kill(client.run(os.getpid)[busiest], signal.SIGKILL)
        return expect(problem, parameters)

    monkeypatch.setattr(MixtureProblem, "expect", killing)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, scheduler_kwargs={"dashboard": False}, **options) as workers,
        Client(workers) as client,
    ):
        before = set(client.nthreads())
        found = cw.Mixture(init=start, max_iter=6, tol=0).fit(da.from_array(X, (100, 2)))
        assert len(before - set(client.nthreads())) == 1
    np.testing.assert_allclose(found.history_, expected.history_, rtol=1e-9)
    np.testing.assert_allclose(found.predict_proba(X), expected.predict_proba(X), rtol=1e-9)
