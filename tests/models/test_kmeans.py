from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import chalkwork as cw
from chalkwork.engine.chunks import cut
from chalkwork.models.cluster.seeding import Seeder


@pytest.mark.parametrize(("columns", "k"), [(1, 2), (2, 5), (9, 7)])
def test_lloyd_takes_the_same_steps_as_scikit_learn(small_chunks, columns, k):
    rng = np.random.default_rng(k)
    X, weights = rng.normal(size=(600, columns)), rng.random(600)
    settings = {"init": X[:k], "n_init": 1, "max_iter": 4, "tol": 0}
    ours, peer = (kind(k, **settings).fit(X, sample_weight=weights) for kind in (cw.KMeans, KMeans))
    assert_allclose(ours.cluster_centers_, peer.cluster_centers_, atol=1e-12)
    assert ours.labels_.tolist() == peer.labels_.tolist() == ours.predict(X).tolist()
    assert_allclose([ours.inertia_, ours.score(X)], [peer.inertia_, peer.score(X)])
    assert_allclose(ours.transform(X), peer.transform(X), atol=1e-9)


@pytest.mark.parametrize(("name", "k", "inertia"), [("mk1", 3, 578.0475), ("circles", 4, 3995.9317)])
def test_reference_sets(shared, name, k, inertia):
    table = shared(f"clusters/{name}.csv")
    model = cw.KMeans(k, random_state=0).fit(table[["x", "y"]])
    assert model.inertia_ == pytest.approx(inertia, abs=1e-4)
    assert adjusted_rand_score(table.label, model.labels_) > 0.98


def test_seeds_fall_with_odds_of_squared_distance():
    seeder = Seeder(cut(np.array([[0.0], [1.0], [3.0]]), None, (0, 3)), 2, np.random.default_rng(0))
    draws = Counter(tuple(seeder.seeds(2, greedy=False)[:, 0]) for _draw in range(3000))
    expected = {(0, 1): 1 / 10, (0, 3): 9 / 10, (1, 0): 1 / 5, (1, 3): 4 / 5, (3, 0): 9 / 13, (3, 1): 4 / 13}
    assert {pair: count / 1000 for pair, count in draws.items()} == pytest.approx(expected, abs=0.06)


def test_a_small_distant_cluster_is_found_in_large_data():
    rng = np.random.default_rng(0)
    x = np.r_[rng.normal(0, 0.01, 60_000), rng.normal(1000, 0.01, 60_000), 500, 500.1]
    assert_allclose(cw.KMeans(3, random_state=0).fit(x).cluster_centers_[:, 0], [0, 500.05, 1000], atol=0.01)


def test_an_empty_cluster_takes_the_farthest_row():
    model = cw.KMeans(3, init=[0, 10, 1000]).fit([0, 1, 10, 11, 20])
    assert model.cluster_centers_[:, 0].tolist() == [0.5, 10.5, 20]


def test_too_few_distinct_rows_are_reported():
    with pytest.warns(cw.FitWarning, match="empty"):
        assert cw.KMeans(3, random_state=0).fit([1, 1, 2, 2]).inertia_ == 0


def test_gaps_are_left_out_of_distances_and_means():
    model = cw.KMeans(2, random_state=0).fit(
        [[0, 0], [2, None], [None, 1], [10, 10], [None, 12], [None, None]]
    )
    assert model.cluster_centers_.tolist() == [[1, 0.5], [10, 11]]
    assert model.labels_.tolist() == [0, 0, 0, 1, 1, -1]
    assert model.inertia_ == 4.5


def test_rows_with_no_value_leave_the_choice_of_k_and_its_history_alone():
    birds = cw.examples.load("penguins")[["bill_length_mm", "bill_depth_mm"]]
    gappy, whole = (cw.KMeans("auto", random_state=0).fit(X) for X in (birds, birds.dropna()))
    assert gappy.n_iter_ > 1 and gappy.history_ == pytest.approx(whole.history_)


def test_the_working_shows_the_distance_to_the_centre_that_wins_among_many():
    centres = 10.0 * np.arange(50)[:, None]
    X = np.concatenate([centres[::-1] + 2, centres])
    working = cw.KMeans(50, init=centres).fit(X).explain(X)
    lines = [" ".join(line.split()) for line in str(working).splitlines()]
    assert working.check() and "d₄₉² = (492 - 490)² = 4" in lines
    assert f"1 {' '.join(str(gap**2) for gap in (52, 42, 32, 22, 12))} *4 49" in lines
    assert "These are the distances to 6 of the 50 centres." in lines
