import copy
import multiprocessing
import pickle
import threading
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import chalkwork as cw


def test_results_come_back_from_another_process_with_their_working():
    calls = [
        (cw.linalg.eig, "3 -1; -1 3"),
        (cw.calculus.integral, "x sin x"),
        (cw.probability.bayes, ["0.4", "0.6"], ["0.5", "0.9"]),
    ]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for function, *arguments in calls:
            far, near = pool.submit(function, *arguments).result(), function(*arguments)
            assert str(far.explain("zh")) == str(near.explain("zh"))
            assert far.report().check() > 0 and "<math" in far.report().html()


def test_a_single_precision_matrix_keeps_its_allowance_for_rounding():
    rng = np.random.default_rng(0)
    A = (rng.normal(size=(4, 2)) @ rng.normal(size=(2, 4))).astype(np.float32)
    twin = pickle.loads(pickle.dumps(cw.linalg.subspaces(A)))
    assert twin.rank == 2 and twin.explain().check() > 0


@pytest.mark.filterwarnings("ignore::chalkwork.FitWarning")
def test_a_result_is_copied_even_if_its_function_cannot_be_pickled():
    lock = threading.Lock()

    def log_density(x):
        with lock:
            return -x * x / 2

    chains = cw.sampling.metropolis(log_density, 0.0, 200, rng=0)
    shallow, deep = copy.copy(chains), copy.deepcopy(chains)
    assert shallow.draws is chains.draws and not np.shares_memory(deep.draws, chains.draws)
    assert str(deep.explain()) == str(chains.explain())
