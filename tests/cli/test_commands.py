import json
import os
import shlex

import duckdb
import numpy as np
import pandas as pd
import pytest
from oracles import regimes

import chalkwork as cw
from chalkwork.cli.app import run


@pytest.fixture
def chalkwork(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds nile.csv. Returns what it printed, parsed if it is JSON."""
    monkeypatch.chdir(tmp_path)
    cw.examples.load("nile").to_csv("nile.csv", index=False)

    def call(command, status=0):
        assert run(shlex.split(command)) == status
        out, err = capsys.readouterr()
        if status:
            assert out == "" and len(err.splitlines()) == 1
            return err
        return json.loads(out) if "--json" in command else out

    return call


def test_the_main_job(chalkwork, tmp_path):
    printed = chalkwork("fit hmm --example nile --report nile.html")
    for fact in (
        "2 states",
        "100 rows",
        "year (it is the time axis)",
        "850.8",
        "1097",
        "-629.804",
        "once, at 1899",
    ):
        assert fact in printed
    assert len(printed.splitlines()) < 25
    page = (tmp_path / "nile.html").read_text(encoding="utf-8")
    for heading in (
        "The data",
        "The model",
        "How k was chosen",
        "Convergence",
        "The forward algorithm",
        "Viterbi",
    ):
        assert f"<h2>{heading}" in page


def test_every_kind_of_file_gives_the_same_fit(chalkwork):
    table = cw.examples.load("nile")
    table.to_excel("nile.xlsx", index=False)
    table[::-1].to_csv("newest-first.csv", index=False, sep=";", encoding="utf-16")
    duckdb.sql("copy (from 'nile.csv') to 'nile.parquet'")
    expected = chalkwork("fit hmm --example nile --json")
    assert (expected["n_rows"], expected["columns"], round(expected["log_likelihood"], 3)) == (
        100,
        ["volume"],
        -629.804,
    )
    for name in "nile.csv", "nile.xlsx", "nile.parquet", "newest-first.csv", "nile.csv --columns VOLUME":
        assert chalkwork(f"fit hmm {name} --json") == expected


@pytest.mark.parametrize(
    ("model", "label"), [("hmm", "state"), ("mixture", "component"), ("kmeans", "cluster")]
)
def test_apply_repeats_what_fit_found(chalkwork, tmp_path, model, label):
    fitted = chalkwork(f"fit {model} --example penguins -k 2 --save m.cw --output fit.csv --json")
    applied = chalkwork("apply m.cw --example penguins --output apply.csv --report r.html --explain --json")
    score = "inertia" if model == "kmeans" else "log_likelihood"
    assert applied[score] == pytest.approx(fitted[score]) and sum(applied["counts"].values()) == 344
    assert (tmp_path / "fit.csv").read_bytes() == (tmp_path / "apply.csv").read_bytes()
    rows = cw.read_table("fit.csv").dropna()
    assert ((rows[label] == rows[label].iloc[-100]) == (rows.species == "Gentoo")).mean() > 0.85
    assert "rows" in chalkwork("apply m.cw --example penguins")


def test_interleaved_sequences_and_known_states(chalkwork):
    x = regimes(block=15, n=120)
    known = np.where(np.arange(120) % 10, None, np.where(np.arange(120) // 15 % 2, "=high", "low"))
    table = pd.DataFrame({"who": np.repeat(["p", "q"], 60), "x": x, "state": known})
    table.iloc[np.arange(120).reshape(2, 60).T.ravel()].to_csv("mixed.csv", index=False)
    result = chalkwork("fit hmm mixed.csv --sequence who --target state --output out.csv --json")
    expected = cw.HMM(random_state=0).fit(x, [60, 60], known)
    assert result["log_likelihood"] == pytest.approx(expected.log_likelihood_) and result["states"] == [
        "=high",
        "low",
    ]
    written = pd.read_csv("out.csv")
    assert written.who.tolist() == ["p", "q"] * 60 and not written.fitted_state.str.startswith("=").any()
    assert ((written.fitted_state == "low") == (written.x < 2.5)).mean() > 0.95


def test_weights_and_text_columns(chalkwork):
    pd.DataFrame({"colour": ["red", "blue", "green"], "n": [6, 3, 1]}).to_csv("counts.csv", index=False)
    result = chalkwork("fit mixture counts.csv --columns colour --weights n -k 1 --json")
    assert result["components"][0]["probabilities"] == pytest.approx([0.3, 0.1, 0.6])


def test_chinese(chalkwork):
    assert "隐马尔可夫模型" in chalkwork("fit hmm nile.csv --lang zh-CN")
    assert "没有" in chalkwork("fit hmm nile.csv --columns flow --lang zh", 2)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit hmm", "Give one table"),
        ("fit hmm nile.csv --example nile", "Give one table"),
        ("fit forest nile.csv", "mixture, hmm, kmeans"),
        ("fit hmm absent.csv", "absent.csv"),
        ("fit hmm nile.csv --columns flow", "year, volume"),
        ("fit hmm nile.csv -k two", "-k"),
        ("fit hmm nile.csv -k 0", "at least 1"),
        ("fit hmm nile.csv -k 5000", "limit is 1024"),
        ("fit hmm nile.csv --family bernoulli", "Row 1 of column “volume” is 1120"),
        ("fit hmm nile.csv --lang fr", "en or zh"),
        ("fit hmm nile.csv --colour", "--colour"),
        ("fit kmeans nile.csv", "needs -k"),
        ("fit mixture nile.csv --sequence year", "--sequence does not apply"),
        ("fit hmm nile.csv --report nowhere/r.html", "nowhere"),
        ("fit hmm nile.csv --report same --save same", "overwrite"),
        ("apply nile.csv nile.csv", "not a chalkwork model"),
    ],
)
def test_bad_input_is_one_line_and_status_2(chalkwork, command, message):
    assert message in chalkwork(command, 2)


@pytest.mark.parametrize("option", ["--output", "--report", "--save"])
def test_no_command_overwrites_its_input(chalkwork, tmp_path, option):
    chalkwork("fit kmeans nile.csv -k 2 --save m.csv")
    (tmp_path / "soft.csv").symlink_to("nile.csv")
    os.link("nile.csv", "hard.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name in "nile.csv", f"../{tmp_path.name}/nile.csv", "soft.csv", "hard.csv":
        assert "overwrite" in chalkwork(f"fit hmm nile.csv {option} {name}", 2)
    if option != "--save":
        assert "overwrite" in chalkwork(f"apply m.csv nile.csv {option} m.csv", 2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_control_codes_in_a_file_do_not_reach_the_terminal(chalkwork):
    pd.DataFrame({"\x1b[2Jx": regimes(), "[bold]y": ["\x07a", "b"] * 300}).to_csv("odd.csv", index=False)
    printed = chalkwork("fit mixture odd.csv --explain") + chalkwork("fit mixture odd.csv --columns z", 2)
    assert "\x1b" not in printed and "[bold]y" in printed
