from pathlib import Path

import pytest

import chalkwork as cw

COINS = "--space 'a, b = H, T'"
CAUSES = "--prior 'rain: 0.4, dry: 0.6' --likelihood 'rain: 0.5, dry: 0.9'"


@pytest.mark.parametrize(
    ("command", "field", "value"),
    [
        (f"bayes {CAUSES} --observation dance", "posterior", {"rain": 10 / 37, "dry": 27 / 37}),
        (f"total {CAUSES}", "value", 0.74),
        ("event 'x = 5' --given 'x mod 2 = 1' --space 1..6", "value", 1 / 3),
        (f"independent 'a = H; b = H; a != b' {COINS}", "pairwise", True),
        (f"independent 'a = H; b = H' --given 'a != b' {COINS}", "value", False),
        ("covariance --table '1 2; 3 4'", "value", 0.4 - 0.7 * 0.6),
        ("markov --mean 0 --threshold 1", "value", 0),
        ("trials -p 1/2 -n 4 --exactly 2", "value", 0.375),
        (
            "joint --table '1 2; 3 4' --values 'x = 0, 1; y = low, high'",
            "probabilities",
            [0.1, 0.2, 0.3, 0.4],
        ),
        ("variable --of 'x + y' --given 'x = 1' --space 'x, y = 1..6'", "mean", 4.5),
        ("expectation --of 'x^2' --distribution 'poisson(3)'", "value", 12),
        ("covariance --of x --with 'x^2' --space -1..1", "angle", 90),
        ("affine --matrix '1 1' --offset 2 --mean '1 2' --cov '2 1; 1 3'", "mean", [5]),
        ("markov --mean 2 --threshold 8", "value", 0.25),
        ("chebyshev --distribution 'normal(0, 1)' --distance 2", "exact", 0.04550026),
        ("sample-size --variance 3/16 --tolerance 0.01 --confidence 0.9", "value", 18750),
        ("large-numbers nile.csv --of Volume -n 100", "expectation", 919.35),
        ("central-limit --space 0..1 -n 25 --runs 100", "standard_error", 0.1),
        ("transform '2x' --distribution 'exponential(1)'", "solved", True),
    ],
)
def test_each_command(chalkwork, command, field, value):
    assert chalkwork(f"probability {command} --json")[field] == pytest.approx(value)
    assert "。" in chalkwork(f"probability {command} --explain --lang zh")


def test_the_columns_of_a_file(chalkwork):
    birds = cw.examples.load("penguins").dropna(subset=["bill_length_mm"])
    found = chalkwork(
        "probability event 'Species = Gentoo' --given 'bill_length_mm > 45.5' --example penguins --json"
    )
    assert found["value"] == pytest.approx((birds.species[birds.bill_length_mm > 45.5] == "Gentoo").mean())
    assert (found["n_rows"], found["columns"]) == (344, ["species", "bill_length_mm"])
    Path("t.csv").write_bytes("天气;温度\r\n雨;1,5\r\n晴;2,5\r\n雨;NA\r\n雨;1,5\r\n".encode("utf-16"))
    text = chalkwork("probability joint t.csv --report t.html")
    assert (
        "Read 4 rows" in text
        and "gap: 1" in text
        and "0.6667" in text
        and "<svg" in Path("t.html").read_text("utf-8")
    )


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("event 'x > 1'", "Give one of"),
        ("event 'x > 1' --space 1..6 nile.csv", "Give one of"),
        ("joint --example penguins", "--columns"),
        ("joint --space 1..6 --values 'x = 1'", "--values"),
        ("joint cases.csv", "case"),
        ("variable --of n stray.csv", "oops"),
    ],
)
def test_bad_input(chalkwork, command, words):
    Path("cases.csv").write_text("a,b\n" + "yes,u\nYes,v\nno,u\n" * 5)
    Path("stray.csv").write_text("n\n" + "".join(f"{i}.5\n" for i in range(30)) + "oops\n4.5\n")
    assert words in chalkwork(f"probability {command}", status=2)
