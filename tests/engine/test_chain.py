import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose
from oracles import enumerate_paths, log
from scipy.special import logsumexp

from chalkwork.engine.chain import Chain
from chalkwork.engine.log_chain import ImpossibleStep
from chalkwork.engine.sequences import Sequences


def scores_of(table):
    return lambda part: np.pad(table[part.rows].T, ((0, 0), (0, len(part.weights) - part.size))).copy(
        order="C"
    )


def smooth(chain, sequences, table):
    out = np.empty(table.shape)

    def keep(segment, posterior):
        out[segment.rows] = posterior[:, : segment.size].T
        return 0

    return chain.smooth(sequences, scores_of(table), keep), out


@settings(max_examples=400)
@given(
    seed=st.integers(0, 10**6),
    k=st.integers(1, 4),
    lengths=st.lists(st.integers(1, 6), min_size=1, max_size=3),
    spread=st.sampled_from([1, 30, 120, 300, 2000]),
    zeros=st.sampled_from([0, 0.3, 0.6]),
    segment=st.integers(1, 20),
)
def test_the_chain_agrees_with_enumerating_every_path(seed, k, lengths, spread, zeros, segment):
    rng = np.random.default_rng(seed)
    start, transition = (
        rng.random(shape) ** rng.choice([1, 200]) * (rng.random(shape) >= zeros) for shape in (k, (k, k))
    )
    table = rng.normal(0, spread, (sum(lengths), k)) + log(rng.random((sum(lengths), k)) >= zeros / 4)
    parts = np.split(table, np.cumsum(lengths)[:-1])
    truth = [enumerate_paths(start, transition, part) for part in parts]
    chain, sequences, scores = (
        Chain(start, transition),
        Sequences(np.array(lengths), segment),
        scores_of(table),
    )

    total = sum(one.total for one in truth)
    assert_allclose(chain.log_normaliser(sequences, scores), total, rtol=1e-11, atol=1e-11)
    if total == -np.inf:
        prefixes = [
            enumerate_paths(start, transition, part[: t + 1]).total
            for part in parts
            for t in range(len(part))
        ]
        for call in chain.filter, chain.logs.best_path, lambda *both: chain.smooth(*both, lambda *_: 0):
            with pytest.raises(ImpossibleStep) as caught:
                call(sequences, scores)
            assert caught.value.row == prefixes.index(-np.inf)
        return

    expected, smoothed = smooth(chain, sequences, table)
    assert_allclose(expected.log_normaliser, total, rtol=1e-11, atol=1e-11)
    assert_allclose(smoothed, np.vstack([one.smoothed for one in truth]), rtol=1e-9, atol=1e-40)
    assert_allclose(expected.moves, sum(one.moves for one in truth), rtol=1e-9, atol=1e-40)
    assert_allclose(expected.starts, sum(one.smoothed[0] for one in truth), rtol=1e-9, atol=1e-40)
    assert not expected.moves[transition == 0].any()
    filtered = [
        enumerate_paths(start, transition, part[: t + 1]).smoothed[-1]
        for part in parts
        for t in range(len(part))
    ]
    assert_allclose(chain.filter(sequences, scores), filtered, rtol=1e-9, atol=1e-40)
    path = chain.logs.best_path(sequences, scores)
    assert_allclose(path.log_score, sum(one.best for one in truth), rtol=1e-11, atol=1e-11)
    assert path.states.tolist() == np.concatenate([one.path for one in truth]).tolist()


@pytest.mark.parametrize("k", [5, 16, 17, 40])
@pytest.mark.parametrize("sparse", [False, True])
def test_long_chains_of_many_states_agree_with_a_plain_recursion(k, sparse):
    rng = np.random.default_rng(k)
    start, transition = rng.random(k), rng.random((k, k))
    transition = np.triu(np.tril(transition, 1)) if sparse else transition
    table = rng.normal(0, 20, (700, k))
    alpha, beta, delta = np.zeros((3, 700, k))
    alpha[0] = delta[0] = log(start) + table[0]
    for t in range(1, 700):
        alpha[t] = logsumexp(alpha[t - 1][:, None] + log(transition), axis=0) + table[t]
        delta[t] = (delta[t - 1][:, None] + log(transition)).max(axis=0) + table[t]
        beta[-1 - t] = logsumexp(log(transition) + table[-t] + beta[-t], axis=1)
    total = logsumexp(alpha[-1])
    moves = np.exp(alpha[:-1, :, None] + log(transition) + (table + beta)[1:, None, :] - total).sum(axis=0)

    chain, sequences = Chain(start, transition), Sequences(np.array([700]), 400)
    expected, smoothed = smooth(chain, sequences, table)
    assert_allclose(expected.log_normaliser, total, rtol=1e-12)
    assert_allclose(smoothed, np.exp(alpha + beta - total), atol=1e-9)
    assert_allclose(expected.moves, moves, atol=1e-7)
    path = chain.logs.best_path(sequences, scores_of(table)).states
    score = (
        log(start)[path[0]] + log(transition)[path[:-1], path[1:]].sum() + table[np.arange(700), path].sum()
    )
    assert_allclose(score, delta[-1].max(), rtol=1e-12)


def test_a_state_that_underflows_slowly_is_not_lost():
    # Two states that never mix: 900 steps favour the first by a nat each, then 1000 the second.
    table = np.array([[0.0, -1.0]] * 900 + [[-1.0, 0.0]] * 1000)
    chain, sequences = Chain(np.full(2, 0.5), np.eye(2)), Sequences(np.array([1900]), 500)
    assert_allclose(chain.log_normaliser(sequences, scores_of(table)), np.log(0.5) - 900)
    assert_allclose(smooth(chain, sequences, table)[1][:, 1], 1)
    assert_allclose(chain.filter(sequences, scores_of(table))[1799], 0.5)
