import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from oracles import sticky_hmm, with_gaps

import chalkwork as cw
from chalkwork.engine.parallel import interruptible, map_reduce, parallel_map


@pytest.fixture(autouse=True)
def four_threads():
    cw.set_threads(4)
    yield
    cw.set_threads(None)


def test_results_are_added_in_order_whenever_they_arrive():
    def late_if_early(number):
        time.sleep((20 - number) / 5000)
        return [number]

    assert map_reduce(late_if_early, range(20)) == list(range(20))
    assert parallel_map(lambda i: parallel_map(lambda j: i * j, range(3)), range(3)) == [
        [0, 0, 0],
        [0, 1, 2],
        [0, 2, 4],
    ]


def test_the_error_is_the_first_item_s():
    def fail(number):
        time.sleep(0.02 * (number == 0))
        raise ValueError(number)

    with pytest.raises(ValueError, match=r"^0$"):
        parallel_map(fail, range(8))


def test_an_interrupt_stops_the_other_threads():
    started, ended = threading.Event(), threading.Event()

    def work(_item):
        if threading.current_thread() is threading.main_thread():
            started.wait(30)
            raise KeyboardInterrupt
        try:
            for _step in interruptible(range(60_000)):
                started.set()
                time.sleep(0.001)
        finally:
            ended.set()

    with pytest.raises(KeyboardInterrupt):
        parallel_map(work, range(4))
    assert ended.wait(30)


@pytest.mark.parametrize("family", ["gaussian", "poisson", "categorical"])
def test_the_same_bits_for_any_number_of_threads(small_chunks, family):
    X = with_gaps(sticky_hmm(family).sample(9000, rng=0).X, 0.02)

    def fits(threads):
        cw.set_threads(threads)
        return [
            cw.Mixture(2, family, random_state=0).fit(X).to_dict(),
            cw.HMM(2, family, random_state=0).fit(X).to_dict(),
            cw.HMM(2, family, random_state=0).fit(X, [30] * 100 + [6000]).to_dict(),
            family == "categorical" or cw.KMeans(3, random_state=0).fit(X).to_dict(),
        ]

    assert fits(1) == fits(2) == fits(7)


def test_fits_from_several_threads_do_not_disturb_each_other(small_chunks):
    X = sticky_hmm("gaussian").sample(2000, rng=0).X

    def fit(seed):
        return cw.HMM(2, random_state=seed).fit(X).to_dict()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fit, range(4))) == [fit(seed) for seed in range(4)]


@pytest.mark.parametrize("count", [0, -1, 1.5, "many"])
def test_a_bad_thread_count_is_refused(count):
    with pytest.raises(cw.InputError, match="threads"):
        cw.set_threads(count)


def test_a_blas_that_is_loaded_after_the_first_hold_is_held_too():
    program = """
import numpy, threadpoolctl
from chalkwork.engine.blas import serial_blas
with serial_blas():
    pass
import scipy.linalg
with threadpoolctl.threadpool_limits(2, "blas"), serial_blas():
    print({pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"})
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() in ("{1}", "set()")
