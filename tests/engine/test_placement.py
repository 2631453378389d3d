"""Parts move to idle workers, and the answer stays the same."""

from collections import Counter

import dask.array as da
import numpy as np
import pytest
from dask import delayed
from distributed import get_worker

from chalkwork.engine.parts import row_parts
from chalkwork.engine.placement import moves


@pytest.mark.parametrize(
    ("held", "threads", "expected"),
    [
        ("aaaaaabbbb", {"a": 1, "b": 1}, {"a": 5, "b": 5}),
        ("aaaaaaaa", {"a": 1, "b": 3}, {"a": 2, "b": 6}),
        ("aab", {"a": 1, "b": 1}, {"a": 2, "b": 1}),
        ("aaaa", {"a": 4, "b": 4}, {"a": 4}),
    ],
)
def test_equal_parts_are_shared_by_threads_and_move_only_for_a_gain(held, threads, expected):
    holders = dict(enumerate(held))
    assert Counter((holders | moves(holders, dict.fromkeys(holders, 1), threads)).values()) == expected


@pytest.mark.parametrize("seed", range(30))
def test_the_busiest_worker_ends_within_a_part_of_its_share_and_never_busier(seed):
    rng = np.random.default_rng(seed)
    names = list("abcde"[: rng.integers(2, 6)])
    sizes = dict(enumerate(rng.integers(1, 100, rng.integers(1, 40))))
    holders = dict(
        zip(sizes, rng.choice(names, len(sizes), p=rng.dirichlet([0.5] * len(names))), strict=True)
    )

    def busiest(places):
        return max(sum(sizes[part] for part in sizes if places[part] == name) for name in names)

    after = busiest(holders | moves(holders, sizes, dict.fromkeys(names, 1)))
    assert after <= min(busiest(holders), 1.05 * (sum(sizes.values()) / len(names) + max(sizes.values())))


def test_parts_that_lie_on_one_worker_are_shared_out_in_a_long_job(cluster):
    first = min(cluster.nthreads())
    blocks = [cluster.submit(np.full, (500_000, 2), float(value), workers=first) for value in range(4)]
    parts = row_parts(da.concatenate([da.from_delayed(delayed(b), (500_000, 2), float) for b in blocks]))
    for _pass in range(10):
        places, values = zip(*parts.collect(lambda rows: (get_worker().address, rows.X[-1, 0])), strict=True)
        assert values == (0, 1, 2, 3)
    assert sorted(Counter(places).values()) == [2, 2]
