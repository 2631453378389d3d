import csv
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from oracles import regimes

import chalkwork as cw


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
    pl.read_csv("nile.csv").write_parquet("nile.parquet")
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
        ("fit hmm nile.csv -k 0", "-k must be a whole number, at least 1"),
        ("fit hmm nile.csv --max-iter 0", "--max-iter must"),
        ("fit hmm '~$book.xlsx'", "Cannot read"),
        ("apply '~$m.cw' nile.csv", "m.cw"),
        ("fit hmm nile.csv --output ~nouser/a.csv", "Cannot write"),
        (f"fit hmm nile.csv --output {'a' * 300}", "Cannot write"),
        ("fit hmm nile.csv --report r.pdf", "must end in"),
        ("fit mixture nile.csv -k 2 --max-k 5", "--max-k does not apply to -k 2"),
        ("fit mixture nile.csv --time year", "--time does not apply"),
        ("fit hmm nile.csv -k 5000", "limit is 1024"),
        ("fit hmm nile.csv --family bernoulli", "Row 1 of column “volume” is 1120"),
        ("fit hmm nile.csv --lang fr", "en or zh"),
        ("fit hmm nile.csv --colour", "--colour"),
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


X = regimes(block=15, n=60).round(2)
DAYS = pd.date_range("2024-01-01", periods=60)
SHUFFLE = np.random.default_rng(0).permutation(60)


def write(name="t.csv", **columns):
    pd.DataFrame(columns).to_csv(name, index=False)


def cells(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def likelihood(x, lengths=None):
    return pytest.approx(cw.HMM(2, random_state=0).fit(x, lengths).log_likelihood_)


@pytest.mark.parametrize("repeats", [1, 100])  # A large file is read in another way.
def test_output_keeps_the_cells_as_they_came(chalkwork, repeats):
    odd = [
        ["00007", "+8613800138000", "1.10", "2024-03-01T00:30:00+08:00", "NA", "3", "a", "b", "-1.50"],
        ["00014", "+14155550100", "1.1", "2024-03-01T01:30:00+08:00", "-", "", "c", "d", "-"],
    ]
    rows = [["id", "phone", "v", "when", "cc", "n", "note", "note", "d", "x", "y"]]
    rows += [[*odd[i % 2], f"{x:g}", str(i % 7 or "")] for i, x in enumerate(np.tile(X, repeats))]
    Path("t.csv").write_text("\n".join(map(",".join, rows)))
    chalkwork("fit mixture t.csv --columns x,y -k 2 --output a.csv --save m.cw")
    chalkwork("apply m.cw t.csv --output b.csv")
    for name in "a.csv", "b.csv":
        assert [[*row[:9], row[10]] for row in cells(name)] == [[*row[:9], row[10]] for row in rows]
        assert [float(row[9]) for row in cells(name)[1:]] == list(X) * repeats


def test_copied_text_gets_a_type_in_parquet_only_if_its_spelling_survives(chalkwork):
    copied = {
        "a": ["3", "3.5"],
        "b": ["3.0", "1e-07"],
        "c": ["1.10", "2"],
        "d": ["2024-01-02", ""],
        "e": ["TRUE", "false"],
    }
    pd.DataFrame({name: cells * 30 for name, cells in copied.items()} | {"x": X}).to_csv("t.csv", index=False)
    chalkwork("fit kmeans t.csv --columns x -k 2 --output a.parquet")
    assert [kind.kind for kind in pd.read_parquet("a.parquet").dtypes[:5]] == list("ffOMb")


def test_output_from_a_workbook_and_to_parquet(chalkwork):
    pd.DataFrame({"id": ["0003", "0004"] * 30, "n": [3, None] * 30, "x": X}).to_excel("t.xlsx", index=False)
    chalkwork("fit kmeans t.xlsx --columns x -k 2 --output a.csv")
    assert [row[:2] for row in cells("a.csv")[1:3]] == [["0003", "3"], ["0004", ""]]
    chalkwork("fit kmeans a.csv --columns x -k 2 --output b.parquet")
    chalkwork("fit kmeans b.parquet --columns x -k 2 --output c.parquet")
    assert pl.read_parquet("c.parquet")[:2, ["id", "n"]].rows() == [("0003", 3), ("0004", None)]


@pytest.mark.parametrize(
    "times",
    [
        {"date": DAYS[::2].repeat(2)},
        {"year": 2000 + np.arange(60) // 4, "quarter": np.arange(60) % 4 + 1},
        {"index": np.arange(60)},
        {"when": [f"{2000 + i // 4}Q{i % 4 + 1}" for i in range(60)]},
        {"when": [f"{1950 + i}年" for i in range(60)]},
        {"when": [f"{9 + i // 12}:{i % 12 * 5:02}:00" for i in range(60)]},
        {"ts": 1_700_000_000 + 60 * np.arange(60)},
        {"yyyymm": 200001 + np.arange(60) // 12 * 100 + np.arange(60) % 12},
        {"birth_date": DAYS[SHUFFLE], "visit_date": DAYS},
    ],
)
def test_newest_first_is_reversed(chalkwork, times):
    for step in 1, -1:
        pd.DataFrame({**times, "x": X})[::step].to_csv("t.csv", index=False)
        result = chalkwork("fit hmm t.csv -k 2 --json --output o.csv")
        assert result["columns"] == ["x"] and result["log_likelihood"] == likelihood(X)
        assert result["time"] in set(times) - {"birth_date"}
        assert pd.read_csv("o.csv").state.tolist() == list(np.arange(60) // 15 % 2)[::step]


def test_rows_are_never_sorted_on_a_guess(chalkwork):
    write(**{"Start year": 1950 + SHUFFLE, "x": X})
    assert chalkwork("fit hmm t.csv -k 2 --json")["log_likelihood"] == likelihood(X)
    write(index=range(60), date=DAYS[SHUFFLE], x=X[SHUFFLE])
    assert "--time" in chalkwork("fit hmm t.csv", 2)
    assert chalkwork("fit hmm t.csv -k 2 --time date --save m.cw --json")["log_likelihood"] == likelihood(X)
    assert chalkwork("apply m.cw t.csv --time date --json")["log_likelihood"] == likelihood(X)
    assert chalkwork("fit hmm t.csv -k 2 --time none --json")["log_likelihood"] == likelihood(X[SHUFFLE])
    write(t=[*range(30)] * 2, x=X)
    assert "--sequence" in chalkwork("fit hmm t.csv", 2)
    assert "file's order" in chalkwork("fit hmm --example penguins -k 2")


@pytest.mark.parametrize("names", [("1.1", "1.10"), ("01", "1")])
def test_sequences_and_states_are_told_apart_by_spelling(chalkwork, names):
    write(s=np.repeat(names, 30), x=X)
    assert chalkwork("fit hmm t.csv -k 2 --sequence s --json")["log_likelihood"] == likelihood(X, [30, 30])
    assert chalkwork("fit hmm t.csv --target s --json")["states"] == list(names)


def test_numbered_states(chalkwork):
    write(s=[1, None, 2] * 20, x=X)
    assert chalkwork("fit hmm t.csv --target s --json")["states"] == [1, 2]
    write(s=[1, -1] * 30, x=X)
    assert "holds -1" in chalkwork("fit hmm t.csv --target s", 2)
    assert chalkwork("fit hmm t.csv --target s --text s --json")["states"] == ["-1", "1"]


@pytest.mark.parametrize(
    ("fitted", "options", "applied"),
    [
        (["1", "2", "3", "X"], "--columns g --family categorical", ["1", "3"]),
        (["-", "NA", "A", "B"], "--text g", ["-", "NA"]),
        (["01", "02", "1", "10"], "--text g", ["01", "1"]),
        (["1", "2", "3", "4"], "--columns g --family categorical", ["1.0", "02"]),
    ],
)
def test_apply_matches_cells_to_symbols(chalkwork, fitted, options, applied):
    write(g=fitted * 5, n=1)
    chalkwork(f"fit mixture t.csv {options} -k 1 --save m.cw")
    write(g=[*applied, ""], n=1)
    assert chalkwork("apply m.cw t.csv --json")["log_likelihood"] == pytest.approx(2 * np.log(1 / 4))
    write(g=[*applied, "Z"], n=1)
    assert "Row 3 of column “g” is “Z”" in chalkwork("apply m.cw t.csv", 2)


def test_our_own_output_fits_as_its_input_did(chalkwork):
    first = chalkwork("fit hmm nile.csv -k 2 --output o.csv --json")
    assert chalkwork("fit hmm o.csv -k 2 --json")["log_likelihood"] == first["log_likelihood"]


def test_errors_name_the_files_row(chalkwork):
    write(year=range(2059, 1999, -1), n=[3, -1, *[2, 1] * 29])
    assert "Row 2 " in chalkwork("fit hmm t.csv --family poisson", 2)


def test_awkward_columns(chalkwork):
    write(**{"Mass, kg": X, "y": X[SHUFFLE], "ok": X > 2, "sure": np.where(X > 1, "yes", "no")})
    fitted = chalkwork("fit mixture t.csv --columns 'y,mass, kg' -k 1 --save m.cw --json")
    assert fitted["columns"] == ["y", "Mass, kg"]
    assert "--family categorical" in chalkwork("fit mixture t.csv --columns sure --family bernoulli", 2)
    assert "--weights" in chalkwork("fit mixture t.csv --weights sure", 2)
    write(**{"Mass, kg": [None] * 60, "y": X})
    alone = -30 * (np.log(2 * np.pi * X.var()) + 1)
    assert chalkwork("apply m.cw t.csv --json")["log_likelihood"] == pytest.approx(alone, rel=1e-4)
    Path("t.csv").write_text("1.5,2\n3.5,1\n")
    assert "--columns" in chalkwork("apply m.cw t.csv", 2)
    write(a=X > 2, b=X > 1)
    assert chalkwork("fit mixture t.csv --family bernoulli -k 1 --json")["columns"] == ["a", "b"]


def test_the_language_ends_with_the_command(chalkwork):
    chalkwork("fit hmm nile.csv --columns flow --lang zh", 2)
    assert "no column" in chalkwork("fit hmm nile.csv --columns flow", 2)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's devices")
def test_outputs_that_cannot_be_written(chalkwork):
    command = "fit kmeans nile.csv -k 2"
    Path("loop").symlink_to("loop")
    assert "Cannot write" in chalkwork(f"{command} --output loop", 2)
    assert "Cannot read" in chalkwork("fit hmm loop --output o.csv", 2)
    assert chalkwork(f"{command} --output /dev/full", 2).endswith(": No space left on device.\n")
    assert "--json needs" in chalkwork(f"{command} --json --output /dev/stdout", 2)
    for redirection, status, lines in (">/dev/full", 2, 1), (">&-", 0, 0):
        line = f"{shlex.quote(sys.executable)} -m chalkwork --version {redirection}"
        done = subprocess.run(["sh", "-c", line], capture_output=True, text=True, check=False)
        assert (done.returncode, len(done.stderr.splitlines())) == (status, lines)
