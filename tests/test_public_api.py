"""Every public function, distribution and model has working, which is checked and translated."""

import inspect
import json
import pickle
import re
from types import ModuleType

import numpy as np
import pytest

import chalkwork as cw
from chalkwork import distributions as d

pytestmark = pytest.mark.filterwarnings("ignore::chalkwork.FitWarning")

# Names of one letter, so that any English word in a Chinese working is ours.
NAMES = {"bill_length_mm": "a", "bill_depth_mm": "b", "body_mass_g": "m", "species": "k", "sex": "s"}
T = cw.examples.load("penguins").dropna()[::4].rename(columns=NAMES)[list(NAMES.values())]
T = T.assign(k=T.k.str[0], s=T.s.str[0])
X, A, WIDE, U, V = T[["a", "b"]], "3 -1; -1 3", "1 2 3; 4 5 7", "1 2 2", "3 0 4"
BASIS, TALL, CAUSES = (
    [[1, 1], [1, -1]],
    ("1 0; 1 1; 1 2", "1 2 4"),
    ({"r": "0.4", "d": "0.6"}, {"r": "0.5", "d": "0.9"}),
)
JOINT, SEEDED = cw.probability.joint("0.1 0.2; 0.3 0.4", names=["x", "y"]), {"rng": 0}

# The arguments of one call; a dict at the end of a list holds its keywords.
CALLS = {
    "calculus": {
        "continuity differentiability differences tangent": ("x^2", 1),
        "critical_points derivative gradient hessian": ("x^3 - 3x",),
        "directional_derivative": ("x y", "1 2", "3 4"),
        "integral secant": ("x^2", 0, 1),
        "jacobian": (["x y", "x + y"],),
        "limit taylor": ("sin x", 0),
    },
    "distributions": {
        "bias": ["variance", "normal(0, 1)", 5, SEEDED],
        "estimate": ("gamma", T.a),
        "posterior": ("beta(2, 2)", "bernoulli", [1, 0, 1]),
        "rank_families": (T.a,),
    },
    "information": {
        "conditional_entropy joint_entropy mutual_information": (T.k, T.s),
        "cross_entropy js kl": ("1/2 1/2", "1/4 3/4"),
        "entropy": ("1/4 3/4",),
        "self_information": ("1/4",),
        "text_entropy": ("a b a c",),
    },
    "linalg": {
        "angle cross dot": (U, V),
        "change_of_basis": (BASIS, [[1, 0], [1, 1]]),
        "combination coordinates": ("4 5", BASIS),
        "compress low_rank": (np.arange(48.0).reshape(6, 8) % 7, 2),
        "condition_number definiteness determinant diagonalize eig inverse inverse_iteration jacobi": (A,),
        "linear_map power_iteration qr qr_iteration svd": (A,),
        "gram_schmidt independent span": (BASIS,),
        "least_norm": (WIDE, "1 2"),
        "least_squares": TALL,
        "length": (U,),
        "project": (U, [[1, 0, 0], [1, 1, 0]]),
        "pseudo_inverse rank row_reduce subspaces": (WIDE,),
        "similar": (A, "2 0; 0 4"),
        "solve": (A, "1 2"),
    },
    "optimize": {
        "compare minimize": ("x^2 + 3y^2", [1, 1]),
        "lagrange": ("x^2 + y^2", "x + y = 1"),
        "root": ("cos x = x", (0, 1)),
    },
    "probability": {
        "affine": [A, {"mean": "1 2", "cov": "2 1; 1 2"}],
        "bayes total_probability": CAUSES,
        "central_limit large_numbers": ["1..6", {"n": 20, "runs": 50, **SEEDED}],
        "chebyshev_bound markov_bound": ("1..6", 5),
        "chebyshev_sample_size": ("3/16", "0.01", "0.9"),
        "conditional": (JOINT, "x", "y = 1"),
        "covariance": (JOINT, "x", "y"),
        "expectation random_variable space": ("1..6",),
        "independent": (JOINT, "x = 1", "y = 1"),
        "joint": ("0.1 0.2; 0.3 0.4",),
        "marginal": (JOINT, "x"),
        "probability": ("1..6", "x > 3"),
        "repeated_trials": ("1/3", 5, 2),
        "tabulate": (T[["k", "s"]],),
        "transform": (d.Normal(0, 1), "x^2"),
    },
    "processes": {
        "bernoulli": ["1/3", 10, SEEDED],
        "brownian_motion": [SEEDED],
        "poisson": [2, 5, SEEDED],
        "random_walk": [10, SEEDED],
    },
    "sampling": {
        "diagnose": (np.random.default_rng(0).normal(size=(4, 100)),),
        "gibbs": [{"x": "normal(0.8y, 0.6)", "y": "normal(0.8x, 0.6)"}, 0, 100, SEEDED],
        "importance": ["x > 6", "normal(0, 1)", "normal(6, 1)", 500, SEEDED],
        "integrate": ["x^2", (0, 1), 500, SEEDED],
        "inverse_cdf rejection": ["2x", 100, {"bounds": (0, 1), **SEEDED}],
        "metropolis": ["-x^2/2", 0, 200, SEEDED],
    },
    "stats": {
        "anova": (T, "m", ["k", "s"]),
        "bayesian_regress regress multiple_correlation": (T, "m", ["a", "b"]),
        "canonical_correlation": (T, ["a", "b"], ["m", "s"]),
        "chi2_fit": ([18, 22, 20],),
        "chi2_test fisher_test": ([[8, 2], [1, 5]],),
        "correlation equal_variances kruskal_wallis mann_whitney t_test wilcoxon": (T.a, T.b + 26),
        "correlation_matrix describe kendall_w": (X,),
        "missing": (X.mask(X.median() < X),),
        "normality": (T.a,),
        "partial_correlation": (T, "a", "b", "k"),
        "proportion_test": [45, 30, {"trials": (100, 90)}],
        "tukey": (T, "m", "k"),
        "z_test": [T.a, {"mean": 44, "sd": 5}],
    },
    "": {
        "particle_filter": [
            T.b,
            lambda rng, n: rng.normal(17, 2, n),
            lambda rng, _t, x: rng.normal(x),
            lambda _t, y, x: -((y - x) ** 2) / 8,
            100,
            SEEDED,
        ],
        "separable silhouette": (X, T.s),
    },
}
FUNCTIONS = {
    f"{topic}.{name}".lstrip("."): arguments
    for topic, calls in CALLS.items()
    for names, arguments in calls.items()
    for name in names.split()
}
COV, WORDS = [[2, 1], [1, 2]], [["a", "b", "c"], ["b", "c"]]
DISTRIBUTIONS = {
    **dict.fromkeys(["Bernoulli", "Geometric", "Poisson", "Exponential", "ChiSquared", "StudentT"], (0.5,)),
    **dict.fromkeys(
        ["Beta", "F", "Gamma", "InverseGamma", "LogNormal", "Lomax", "Normal", "Uniform"], (3, 5)
    ),
    **dict.fromkeys(["Binomial", "NegativeBinomial"], (5, 0.5)),
    **dict.fromkeys(["Categorical", "Dirichlet"], ([0.25, 0.75],)),
    **dict.fromkeys(["Multinomial", "DirichletMultinomial"], (5, [0.25, 0.75])),
    "BetaBinomial": (5, 2, 3),
    "Independent": ([d.Normal(0, 1), d.Normal(1, 2)],),
    "InverseWishart": (6, COV),
    "MultivariateNormal": ([0, 1], COV),
    "MultivariateT": (5, [0, 1], COV),
    "NormalInverseGamma": (0, 1, 3, 2),
    "NormalInverseWishart": ([0, 1], 1, 6, COV),
}
# Each model's settings, its X, and any y.
MODELS = {
    **dict.fromkeys(["HMM", "Hierarchical", "KMeans", "Mixture", "PCA"], ((2,), X)),
    **dict.fromkeys(["GaussianDiscriminant", "LogisticRegression", "NaiveBayes", "SVM"], ((), X, T.s)),
    **dict.fromkeys(["GaussianProcess", "LinearRegression"], ((), X, T.m)),
    "BayesNet": (("k -> s",), T[["k", "s"]]),
    "CRF": ((), WORDS, [["N", "V", "N"], ["V", "N"]]),
    "DBSCAN": ((), X),
    "KalmanFilter": ((1, 1, 1, 4), T[["b"]]),
    "MarkovChain": ((), T.s),
    "SpellingCorrector": ((), "ab ab ac"),
}
# These read, set up or hold something, and answer no question.
NO_WORKING = {
    *(
        "CheckError",
        "FitWarning",
        "InputError",
        "LimitError",
        "Working",
        "load",
        "read_table",
        "set_threads",
        "show",
    ),
    *(f"distributions.{name}" for name in ("Continuous", "Discrete", "Distribution", "Univariate")),
    *("information.Information", "information.TextEntropy", "probability.Space", "processes.Paths"),
    *("sampling.resample", "stats.Effect", "stats.Summary"),
}


def public_names(module, prefix=""):
    for name in module.__all__:
        if not isinstance(member := getattr(module, name), ModuleType):
            yield prefix + name
        elif name not in ("examples", "kernels"):
            yield from public_names(member, f"{name}.")


def test_every_public_name_is_listed():
    distributions = {f"distributions.{name}" for name in DISTRIBUTIONS}
    assert set(public_names(cw)) == {*FUNCTIONS, *distributions, *MODELS, *NO_WORKING}


def assert_sound(explain, facts):
    english, chinese = explain(lang="en"), explain(lang="zh")
    assert english.check() == chinese.check() > 0
    assert re.findall(r"\b[a-z]{2,} [a-z]{2,} [a-z]{2,}\b.*", str(chinese)) == []
    assert chinese.markdown() and chinese.latex() and "<math" in chinese._repr_html_()
    json.dumps(facts, allow_nan=False)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function(name):
    topic, _dot, function = name.rpartition(".")
    arguments = FUNCTIONS[name]
    has_keywords = isinstance(arguments, list) and isinstance(arguments[-1], dict)
    *arguments, keywords = arguments if has_keywords else [*arguments, {}]
    result = getattr(getattr(cw, topic) if topic else cw, function)(*arguments, **keywords)
    assert_sound(result.explain, result.to_dict())
    twin = pickle.loads(pickle.dumps(result))
    assert twin.to_dict() == result.to_dict() and twin.explain().check() == result.explain().check()


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_a_distribution(name):
    distribution = getattr(d, name)(*DISTRIBUTIONS[name])
    assert_sound(distribution.explain, distribution.to_dict())


@pytest.mark.parametrize("name", MODELS)
def test_a_model(name, tmp_path):
    settings, rows, *y = MODELS[name]
    model = getattr(cw, name)(*settings)
    if "random_state" in inspect.signature(type(model)).parameters:
        model.set_params(random_state=0)
    model.fit(rows, *y).save(tmp_path / "model.cw")
    for one in model, cw.load(tmp_path / "model.cw"):
        assert_sound(lambda lang, one=one: one.explain(rows, lang=lang), one.to_dict())
    assert str(cw.load(tmp_path / "model.cw").summary()) == str(model.summary())
