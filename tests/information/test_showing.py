import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import mutual_info_score

import chalkwork as cw
from chalkwork import distributions as d, information as i

X = np.random.default_rng(0).normal(size=200)
RESULTS = {
    "surprise": lambda: i.self_information({"<b>$x$": 1, "y": 2}, 10, outcome="<b>$x$"),
    "shares": lambda: i.entropy({"<b>$x$": 1, "y": 2, "z": 0}, 3),
    "measurements": lambda: i.entropy(X.round(1)),
    "density": lambda: i.entropy(d.Normal(1, 2)),
    "text": lambda: i.text_entropy("甲乙 丙\n甲乙丁" * 5, context=2),
    "kl": lambda: i.kl([3, 1, 0], [0.2, 0.3, 0.5]),
    "closed form": lambda: i.kl(d.Gamma(2, 3), d.Gamma(4, 1)),
    "several": lambda: i.kl(
        d.MultivariateNormal([0, 0], np.eye(2)), d.MultivariateNormal([0, 1], np.eye(2) * 2)
    ),
    "fit": lambda: i.kl(X, d.Normal(1, 2)),
    "samples": lambda: i.cross_entropy(X, X[:150] * 2),
    "js": lambda: i.js(d.Poisson(30), d.Binomial(90, 0.3)),
    "table": lambda: i.conditional_entropy([[1, 2], [3, 4]]),
    "pairs": lambda: i.joint_entropy(X, X[::-1]),
    "mixed": lambda: i.mutual_information(X, X > 0),
}


@pytest.mark.parametrize("name", RESULTS)
def test_every_format_in_both_languages(name):
    result = RESULTS[name]()
    assert json.loads(json.dumps(result.to_dict()))["value"] == float(result)
    for lang in "en", "zh":
        working = result.explain(lang)
        assert working.check() and working.markdown() and working.latex()
    page = result.report("zh").html()
    assert "<svg" in page and "<b>$" not in page
    assert not re.search(r"[a-z]{3,} [a-z]{3,} [a-z]{2,}", str(working))


def test_typed_values(chalkwork):
    assert chalkwork('information entropy "1/2 1/4 1/4" --json')["value"] == 1.5
    assert chalkwork("information self-information 1/8 --json")["value"] == 3
    assert chalkwork('information self-information "binomial(2, 1/2)" --outcome 2 --json')["value"] == approx(
        2
    )
    assert chalkwork("information self-information 0111 --outcome 0 --json")["value"] == 2
    assert chalkwork('information entropy "a b a c" --read labels --json')["value"] == 1.5
    assert chalkwork('information kl "normal(0, 1)" "normal(1, 1)" --base e --json')["value"] == approx(0.5)
    assert chalkwork('information js "1 0" "0 1" --json')["value"] == 1
    assert chalkwork('information mutual-information "5 0; 0 5" --json')["value"] == 1
    assert "交叉熵" in chalkwork('information cross-entropy "3 1" "0.5 0.5" --explain --lang zh')


def test_columns(chalkwork):
    penguins = cw.examples.load("penguins").dropna(subset="sex")
    found = chalkwork(
        "information mutual-information --example penguins --columns Species,sex --base e --json"
    )
    assert found["value"] == approx(mutual_info_score(penguins["species"], penguins["sex"]))
    assert found["columns"] == ["species", "sex"]
    mixed = chalkwork("information conditional-entropy --example penguins --columns species,body_mass_g")
    assert "342 measurements" in mixed and "for a gap: 2" in mixed
    found = chalkwork(
        'information cross-entropy nile.csv "normal(900, 170)" --columns volume --json --report r.html'
    )
    volume = cw.examples.load("nile")["volume"]
    assert found["value"] == approx(-stats.norm(900, 170).logpdf(volume).mean() / math.log(2))
    assert "<svg" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_text_files(chalkwork, encoding):
    Path("a.txt").write_bytes(("学而时习之，不\r\n" * 9).encode(encoding))
    assert chalkwork("information text a.txt --json")["value"] == 3
    assert chalkwork("information text a.txt --unit chinese --context 1 --json")["by_context"] == approx(
        [math.log2(6), 0]
    )
    assert chalkwork('information js a.txt "学而时习之不" --read chinese --json')["value"] == 0


@pytest.mark.parametrize(
    ("command", "mend"),
    [
        ('entropy "0 1 1 0"', "--read labels"),
        ("entropy nile.csv", "--columns"),
        ("entropy absent.csv --columns a", "Cannot read"),
        ("entropy absent --columns a", "needs a table"),
        ('kl "1/2 1/2"', "must be 2"),
        ("mutual-information nile.csv --columns volume", "must be 2"),
        ("text nile.csv --report nile.csv", "overwrite"),
        ("text nile.csv --unit lines", "choose from"),
    ],
)
def test_bad_commands(chalkwork, command, mend):
    assert mend in chalkwork(f"information {command}", status=2)
