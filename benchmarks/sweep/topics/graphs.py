"""CRFs, Bayesian networks, and the clusterings that have no centres."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import dbscan
import numpy as np
import pandas as pd
import pyagrum as gum
import sklearn_crfsuite
from scipy.cluster import hierarchy
from sklearn import cluster, metrics

import chalkwork as cw
from chalkwork.models.crf import word_features
from sweep.case import Case, Job

FOLDER = TemporaryDirectory()
STATES = ["low", "mid", "high"]


def explained(value: Any, model: Any, X: Any) -> Any:
    """A method's plain answer, with the model's working on ``X``."""
    return SimpleNamespace(value=value, explain=partial(model.explain, X), report=partial(model.report, X))


def sentences(n: int) -> tuple[list[list[str]], list[list[str]]]:
    """Of ten words each, whose frequencies follow Zipf's law and whose endings hint at one of six tags."""
    rng = np.random.default_rng(82)
    tags = rng.choice([1, 2, 4], (n // 10, 10), p=[0.6, 0.3, 0.1]).cumsum(axis=1) % 6
    endings = np.array(["s", "ed", "ing", "ly", "er", "al", "y"])[tags + (rng.random(tags.shape) < 0.3)]
    words = np.char.add(np.char.add("w", (rng.zipf(1.3, tags.shape) % 5000).astype(str)), endings)
    return words.tolist(), np.array(["NOUN", "VERB", "ADJ", "ADV", "DET", "ADP"])[tags].tolist()


def tagged(words: list[list[str]], tags: list[list[str]]) -> tuple[str, str]:
    blocks = ("\n".join(map("\t".join, zip(*pair, strict=True))) for pair in zip(words, tags, strict=True))
    return "tagged.tsv", "\n\n".join(blocks)


def crf(n: int) -> Job:
    words, tags = sentences(n)
    return Job(
        lambda: cw.CRF().fit(words, tags),
        {"CRFsuite": lambda: sklearn_crfsuite.CRF().fit(list(map(word_features, words)), tags)},
        lambda ours, theirs: ours.objective_ < theirs.training_log_.last_iteration["loss"] * (1 + 1e-5),
        shown=[words],
        command=["fit", "crf", tagged(words, tags)],
    )


def tagging(method: str, n: int) -> Job:
    (words, tags), (known, labels) = sentences(n), sentences(2000)
    X, training = (list(map(word_features, some)) for some in (words, known))
    model, peer = cw.CRF().fit(training, labels), sklearn_crfsuite.CRF().fit(training, labels)
    cw.CRF().fit(known, labels).save(path := Path(FOLDER.name, "tagger.cw"))

    def agrees(ours: Any, theirs: Any) -> bool:
        found, expected = (pd.DataFrame(list(np.concatenate(list(each)))) for each in (ours.value, theirs))
        if method == "predict":
            return bool((found == expected).mean().item() > 0.999)
        return bool((found - expected).abs().max().max() < 0.01)

    return Job(
        lambda: explained(getattr(model, method)(X), model, X),
        {"CRFsuite": lambda: getattr(peer, method)(X)},
        agrees,
        command=["apply", path, tagged(words, tags)] * (method == "predict"),
    )


def network(count: int) -> tuple[Any, Any, Path]:
    """Ours, pyAgrum's and the file. Each variable has two parents among the five before it."""
    rng, names = np.random.default_rng(83), [f"v{v}" for v in range(count)]
    parents: dict[str, list[str]] = {
        name: rng.permutation(names[max(v - 5, 0) : v])[:2].tolist() if v else []
        for v, name in enumerate(names)
    }
    tables = {name: rng.dirichlet([1, 1, 1], 3 ** len(above)) for name, above in parents.items()}
    net = cw.BayesNet(parents, dict.fromkeys(names, STATES), tables)
    net.write(path := Path(FOLDER.name, f"{count}.bif"))
    return net, gum.loadBN(str(path)), path


def question(kind: str, count: int) -> Job:
    net, peer, path = network(count)
    names, seen = net.variables_, dict.fromkeys(net.variables_[5::6], "mid")
    given, ends = ["--given", ",".join(f"{name}=mid" for name in seen)], [names[0], names[-2]]

    def engine(make: Any = gum.LazyPropagation, wanted: Any = names) -> Any:
        found = make(peer)
        found.setEvidence(seen)
        if make is gum.WeightedSampling:
            found.setMaxIter(2000), found.setEpsilon(1e-30), found.setMinEpsilonRate(1e-30)
        return [found.posterior(name).toarray() for name in wanted] if wanted else found

    def joint() -> Any:
        found = engine(wanted=())
        found.addJointTarget({names[0], names[3]})
        table = found.jointPosterior({names[0], names[3]}).reorganize([names[3], names[0]])
        return table.toarray()

    def close(ours: Any, theirs: Any, gap: float = 1e-5) -> bool:
        return np.allclose([list(row.values()) for row in ours.probabilities.values()], theirs, atol=gap)

    jobs: dict[str, tuple[Any, Any, Any, list[Any]]] = {
        "read": (
            lambda: explained(None, cw.BayesNet.read(path), None),
            lambda: gum.loadBN(str(path)),
            None,
            ["show"],
        ),
        "marginals": (lambda: net.marginals(seen), engine, close, ["query", *given]),
        "query": (
            lambda: net.query([names[0], names[3]], seen),
            joint,
            lambda ours, theirs: np.allclose(ours.table, theirs, atol=1e-5),
            ["query", *given, "--joint", "--target", "v0,v3"],
        ),
        # pyAgrum's mpe fails on this evidence, with "Empty tensor".
        "most_probable": (lambda: net.most_probable(seen), None, None, ["most-probable", *given]),
        "independent": (
            lambda: net.independent(*ends, seen),
            lambda: peer.isIndependent(*ends, list(seen)),
            lambda ours, theirs: ours.value == theirs,
            ["independent", "--between", ",".join(ends), *given],
        ),
        "likelihood_weighting": (
            lambda: net.likelihood_weighting(seen, 2000, 0),
            lambda: engine(gum.WeightedSampling),
            None,
            ["query", *given, "--method", "weighting", "--samples", 2000],
        ),
    }
    call, theirs, agrees, (name, *options) = jobs[kind]
    return Job(call, {"pyAgrum": theirs} if theirs else {}, agrees, command=["net", name, path, *options])


def sample(n: int) -> Job:
    net, peer, path = network(12)
    return Job(
        lambda: explained(None, net, net.sample(n, 0)),
        {"pyAgrum": lambda: gum.generateSample(peer, n, with_labels=True)},
        command=["net", "sample", path, "-n", n],
    )


def learning(n: int) -> Job:
    net, peer, path = network(12)
    rows = net.sample(n, 0)

    def theirs() -> Any:
        learner = gum.BNLearner(rows, peer)
        learner.useSmoothingPrior(1)
        return learner.learnParameters(peer.dag())

    return Job(
        lambda: cw.BayesNet(net.parents_, net.states_, prior=1).fit(rows),
        {"pyAgrum": theirs},
        lambda ours, found: np.allclose(ours.tables_["v0"], found.cpt("v0").toarray()),
        shown=[rows],
        command=["fit", "bayesnet", rows, "--network", path],
    )


def arcs(n: int) -> pd.DataFrame:
    """Three noisy half rings in three columns, and the ring of each row."""
    rng = np.random.default_rng(84)
    ring, angle = rng.integers(3, size=n), rng.uniform(0, np.pi, n)
    places = np.column_stack([np.cos(angle) + ring, np.sin(angle) * (-1) ** ring, 0.6 * ring])
    return pd.DataFrame(places + rng.normal(0, 0.06, (n, 3)), columns=["x", "y", "z"]).assign(cluster=ring)


def same(ours: Any, theirs: Any) -> bool:
    return bool(metrics.adjusted_rand_score(ours.labels_, theirs) > 0.99)


def density(suggested: bool, n: int) -> Job:
    X, eps = arcs(n)[["x", "y", "z"]], 1.3 / n ** (1 / 3)
    if suggested:
        return Job(lambda: cw.DBSCAN().fit(X), shown=[X], command=["fit", "dbscan", X])
    values = np.ascontiguousarray(X)
    peers: dict[str, Callable[[], Any]] = {
        "dbscan": lambda: dbscan.DBSCAN(values, eps, 5)[0],
        "scikit-learn": lambda: cluster.DBSCAN(eps).fit_predict(values),
    }
    return Job(lambda: cw.DBSCAN(eps).fit(values), peers, same, [values], ["fit", "dbscan", X, "--eps", eps])


def merging(linkage: str, n: int) -> Job:
    X = arcs(n)[["x", "y", "z"]]
    peers: dict[str, Callable[[], Any]] = {
        "SciPy": lambda: hierarchy.fcluster(hierarchy.linkage(X, linkage), 3, "maxclust"),
        "scikit-learn": lambda: cluster.AgglomerativeClustering(3, linkage=linkage).fit_predict(X),
    }
    command = ["fit", "hierarchical", X, "-k", 3, "--linkage", linkage]
    return Job(lambda: cw.Hierarchical(3, linkage).fit(X), peers, same, [X], command)


def silhouette(n: int) -> Job:
    X, labels = (table := arcs(n))[["x", "y", "z"]], table["cluster"]
    return Job(
        lambda: cw.silhouette(X, labels),
        {"scikit-learn": lambda: metrics.silhouette_score(X, labels)},
        lambda ours, theirs: abs(ours.value - theirs) < 1e-9,
        command=["stats", "silhouette", table],
    )


CASES = [
    Case("CRF", crf, 100, 2000),
    Case("CRF, predict", partial(tagging, "predict"), 100, 5000),
    Case("CRF, predict_marginals", partial(tagging, "predict_marginals"), 100, 5000),
    Case("BayesNet", learning, 100, 10_000),
    Case("BayesNet, sample", sample, 100, 20_000),
    *(
        Case(f"BayesNet, {kind}", partial(question, kind), 8, 120)
        for kind in ("read", "marginals", "query", "most_probable", "independent", "likelihood_weighting")
    ),
    Case("DBSCAN", partial(density, False), 100, 20_000),
    Case("DBSCAN, suggested eps", partial(density, True), 100, 15_000),
    Case("Hierarchical", partial(merging, "ward"), 100, 600, 2),
    Case("Hierarchical, single", partial(merging, "single"), 100, 800, 2),
    Case("silhouette", silhouette, 100, 2500, 2),
]
