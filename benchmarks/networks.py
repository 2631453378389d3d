"""Bayesian networks beside pyAgrum, on the reference networks if they are beside the repository."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyagrum as gum
from harness import Row, timed

import chalkwork as cw

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data" / "networks"
PEER_ROWS = 8  # pyAgrum takes a row at a time, so a few give its time for each.
ENGINES = [(kind, threads) for kind in (gum.LazyPropagation, gum.ShaferShenoyInference) for threads in (1, 2)]


def with_gaps(net: Any, n: int, shown: float) -> pd.DataFrame:
    """Every row shows a different random part of the variables."""
    rows = net.sample(n, rng=0)
    return rows.mask(np.random.default_rng(1).random(rows.shape) > shown)


def as_dicts(rows: pd.DataFrame) -> list[dict[str, str]]:
    return [row.dropna().to_dict() for _index, row in rows.iterrows()]


def their_engine(peer: Any, kind: Any, threads: int) -> Any:
    engine = kind(peer)
    engine.setNumberOfThreads(threads)
    return engine


def their_marginals(engine: Any, names: list[str], evidence: list[dict[str, str]]) -> tuple[Any, list[Any]]:
    """The first row's, which is done last, since each row's tables replace those before."""
    for row in reversed(evidence):
        engine.setEvidence(row)
        engine.makeInference()
        found = [engine.posterior(name) for name in names]
    return engine, found


def agreement(ours: Any, theirs: tuple[Any, list[Any]]) -> tuple[str, bool]:
    """On the first row. pyAgrum reads BIF in single precision."""
    flat = [np.ravel(p)[0] for chances in ours.probabilities.values() for p in chances.values()]
    gap = np.abs(np.concatenate([table.toarray() for table in theirs[1]]) - flat).max()
    return f"within {gap:.0e}", bool(gap < 1e-5)


def once(prepare: Callable[[], Any], job: Callable[[Any], Any], repeats: int = 5) -> tuple[float, Any]:
    """The least time of ``job`` on something freshly prepared."""
    times = []
    for fresh in [prepare() for _repeat in range(repeats)]:
        start = time.perf_counter()
        result = job(fresh)
        times.append(time.perf_counter() - start)
    return min(times), result


def inference(name: str, n: int) -> Iterator[Row]:
    path = FOLDER / f"{name}.bif"
    net, peer = cw.BayesNet.read(path), gum.loadBN(str(path))
    frame, names = with_gaps(net, n, 0.2), net.variables_
    evidence = as_dicts(frame.head(PEER_ROWS))
    theirs, answer = min(
        (
            once(
                lambda e=e: their_engine(peer, *e), lambda engine: their_marginals(engine, names, evidence), 3
            )
            for e in ENGINES
        ),
        key=lambda timing: timing[0],
    )
    ours, found = timed(lambda: net.marginals(frame))
    yield Row(
        f"Network, {name}: a row of {n:,}",
        "pyAgrum",
        theirs / PEER_ROWS,
        ours / n,
        10,
        *agreement(found, answer),
    )
    ours, found = timed(lambda: [net.marginals(row) for row in reversed(evidence)].pop())
    yield Row(
        f"Network, {name}: one row",
        "pyAgrum",
        theirs / PEER_ROWS,
        ours / PEER_ROWS,
        2,
        *agreement(found, answer),
    )
    single = frame.head(1)
    ours, found = timed(lambda: net.marginals(single))
    yield Row(
        f"Network, {name}: a one-row frame", "pyAgrum", theirs / PEER_ROWS, ours, 1, *agreement(found, answer)
    )
    theirs = min(
        once(
            lambda: gum.loadBN(str(path)),
            lambda fresh, e=e: their_marginals(their_engine(fresh, *e), names, evidence[:1]),
            3,
        )[0]
        for e in ENGINES
    )
    ours, found = once(lambda: cw.BayesNet.read(path), lambda fresh: fresh.marginals(evidence[0]))
    yield Row(f"Network, {name}: the first query", "pyAgrum", theirs, ours, 1, *agreement(found, answer))


def one_variable(name: str, n_seen: int) -> Row:
    """Every question has its own variable and evidence, and is asked once, so no kept plan serves."""
    path, rng = FOLDER / f"{name}.bif", np.random.default_rng(0)
    net, peer = cw.BayesNet.read(path), gum.loadBN(str(path))
    questions = []
    for row in net.sample(100, rng=0).to_dict("records"):
        target, *seen = rng.permutation(net.variables_)[: n_seen + 1].tolist()
        questions.append((target, {variable: row[variable] for variable in seen}))

    def posterior(engine: Any, target: str, evidence: dict[str, str]) -> Any:
        engine.setEvidence(evidence)
        engine.setTargets({target})
        return engine.posterior(target).tolist()

    theirs, answers = min(
        once(lambda k=kind: their_engine(peer, k, 1), lambda e: [posterior(e, *q) for q in questions], 3)
        for kind in (gum.LazyPropagation, gum.VariableElimination)
    )
    ours, found = once(
        lambda: cw.BayesNet.read(path), lambda fresh: [fresh.query(*q).table for q in questions], 3
    )
    gap = np.abs(np.concatenate(found) - np.concatenate(answers)).max()
    work = f"Network, {name}: one variable, {n_seen} seen"
    return Row(work, "pyAgrum", theirs / 100, ours / 100, 2, f"within {gap:.0e}", bool(gap < 1e-5))


def learning(n: int) -> Iterator[Row]:
    """Each library's default call for EM."""
    path = FOLDER / "alarm.bif"
    net, peer = cw.BayesNet.read(path), gum.loadBN(str(path))
    frame = with_gaps(net, n, 0.9)
    with TemporaryDirectory() as folder:
        frame.to_csv(f"{folder}/rows.csv", index=False, na_rep="?")
        learner = gum.BNLearner(f"{folder}/rows.csv", peer, ["?"]).useEM(1e-4).useSmoothingPrior(1e-6)
        theirs, learned = once(lambda: learner, lambda fresh: fresh.learnParameters(peer.dag()), 1)
        gum.saveBN(learned, f"{folder}/learned.bif")
        their_score = cw.BayesNet.read(f"{folder}/learned.bif").log_likelihood(frame)
    ours, fitted = timed(lambda: cw.BayesNet(net.parents_, net.states_).fit(frame))
    answer = f"log-likelihood {fitted.log_likelihood_:.1f} against {their_score:.1f}"
    yield Row(
        f"Network, alarm: EM on {n:,} rows",
        "pyAgrum",
        theirs,
        ours,
        1,
        answer,
        fitted.log_likelihood_ > their_score - 1e-3 * n,
    )


def growth() -> Iterator[Row]:
    net = cw.BayesNet.read(FOLDER / "alarm.bif")
    frame = with_gaps(net, 200_000, 0.2)
    tenth, (whole, found) = (
        timed(lambda: net.marginals(frame.head(20_000)))[0],
        timed(lambda: net.marginals(frame)),
    )
    same = bool(np.allclose(found.log_evidence, net.score_samples(frame)))
    yield Row(
        "Growth, network: 200,000 rows",
        "12 × a tenth of the rows",
        12 * tenth,
        whole,
        1,
        "same evidence",
        same,
    )

    def tree(count: int) -> Any:
        tables = {f"v{v}": [[0.9, 0.1], [0.2, 0.8]] for v in range(count)} | {"v0": ["2/3", "1/3"]}
        return cw.BayesNet({f"v{v}": f"v{(v - 1) // 2}" for v in range(1, count)}, tables=tables).marginals()

    tenth, (whole, found) = timed(lambda: tree(500))[0], timed(lambda: tree(5000))
    same = abs(found.probabilities["v4999"][0] - 2 / 3) < 1e-9
    yield Row(
        "Growth, network: 5,000 variables", "12 × a tenth of them", 12 * tenth, whole, 1, "stationary", same
    )


def rows() -> Iterator[Row]:
    if not FOLDER.is_dir():
        return
    for name, n in ("asia", 100), ("alarm", 1000), ("hepar2", 1000), ("andes", 1000), ("pigs", 1000):
        yield from inference(name, n)
    for name, n_seen in ("alarm", 2), ("hepar2", 14), ("andes", 2), ("pigs", 2), ("pigs", 88):
        yield one_variable(name, n_seen)
    yield from learning(300)
    yield from growth()
