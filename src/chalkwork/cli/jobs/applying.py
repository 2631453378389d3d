"""`chalkwork apply`: open a model, and hand it to the job that knows it."""

import inspect
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any

import chalkwork as cw
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import at_work
from chalkwork.errors import InputError
from chalkwork.language import _

# Each has apply(model, source, results, *, ...), whose keywords are the options that it has a use for.
_JOBS = {
    **dict.fromkeys(("Mixture", "HMM", "KMeans"), "latent"),
    **dict.fromkeys(("DBSCAN", "Hierarchical"), "clusters"),
    "MarkovChain": "markov",
    "KalmanFilter": "kalman",
    "CRF": "crf",
    "LinearRegression": "linear",
    "GaussianProcess": "kernel_models",
    "SVM": "classify",
    "GaussianDiscriminant": "classify",
    "NaiveBayes": "classify",
    "LogisticRegression": "classify",
    "PCA": "pca",
    "SpellingCorrector": "spelling",
    "BayesNet": "bayesnet",
}
_SCATTERED = ("latent", "linear", "classify", "pca", "bayesnet")


def apply(path: Path, source: Any, results: Results, **options: Any) -> None:
    with at_work([path, source.file], results) as printed:
        model = cw.load(path)
        kind = type(model).__name__
        if _JOBS[kind] not in _SCATTERED:
            if source.scheduler is not None:
                raise unused("scheduler", kind)
            source = Source(**{field.name: getattr(source, field.name) for field in fields(Source)})
        job = import_module(f"chalkwork.cli.jobs.{_JOBS[kind]}").apply
        given = {name: value for name, value in options.items() if value is not None}
        for name in given.keys() - inspect.signature(job).parameters:
            raise unused(name, kind)
        printed.append(job(model, source, results, **given))


def unused(option: str, model: str) -> InputError:
    return InputError(
        _(
            "{option} does not apply to {model}: leave it out.",
            option="--" + option.replace("_", "-"),
            model=model,
        )
    )
