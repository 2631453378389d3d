"""A folder or a pattern gives what the same rows give in one file."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dask_forms import cuts
from pandas.testing import assert_frame_equal

import chalkwork as cw
from chalkwork.io.folders import files_of, would_be_read
from chalkwork.io.tables.many import Request


@pytest.fixture
def table(chalkwork, tmp_path):
    """Some files lack classes, sequences straddle them, and one has no rows."""
    rng, kinds = np.random.default_rng(0), np.repeat([0, 1, 2], 100)
    frame = pd.DataFrame(
        {
            "id": np.arange(300),
            "a": rng.normal(2 * kinds).round(3),
            "b": np.where(rng.random(300) < 0.05, np.nan, rng.normal(-kinds).round(3)),
            "colour": rng.choice(["red", "=blue"], 300),
            "kind": np.array(["ash", "elm", "oak"])[kinds],
            "visit": np.arange(300) // 35,
        }
    )
    frame.to_csv("whole.csv", index=False)
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "_SUCCESS").touch()
    for number, cut in enumerate(cuts(300), 8):
        frame[cut].to_csv(f"parts/part{number}.csv", index=False, sep=",;"[number % 2])
        frame[cut].to_parquet(f"part{number}.parquet")
    return frame


def numbers(facts):
    if isinstance(facts, dict | list):
        return [
            number
            for item in (facts.values() if isinstance(facts, dict) else facts)
            for number in numbers(item)
        ]
    return [facts] if isinstance(facts, float) else []


FITS = {
    "mixture": "mixture -k 2 --columns a,b",
    "kmeans": "kmeans -k 3 --columns a,b",
    "hmm": "hmm -k 2 --columns a,b --sequence visit",
    "one sequence": "hmm -k 2 --columns a,b",
    "pca": "pca --columns a,b",
    "linear": "linear --target a --columns b,colour,kind",
    "naive-bayes": "naive-bayes --target kind --columns a,b,colour",
    "discriminant": "discriminant --target kind --columns a,b",
    "logistic": "logistic --target kind --columns a,b,colour",
    "bayesnet": "bayesnet --arcs kind->colour",
}


@pytest.mark.parametrize("name", FITS)
def test_fit_and_apply(name, table, chalkwork):
    model, options = FITS[name].split(" ", 1)
    wanted = chalkwork(f"fit {model} whole.csv {options} --json --output wanted.csv")
    found = chalkwork(f"fit {model} parts {options} --json --output found.csv --save model.cw --explain")
    assert (found["n_rows"], found["columns"]) == (300, wanted["columns"])
    if "cross_validation" in wanted:
        assert found["cross_validation"]["n_scored"] == wanted["cross_validation"]["n_scored"]
        assert found["cross_validation"]["accuracy"] == pytest.approx(
            wanted["cross_validation"]["accuracy"], abs=0.05
        )
    # EM's starts differ, so its answers agree only as far as it converges.
    assert_frame_equal(
        pd.read_csv("found.csv"), pd.read_csv("wanted.csv"), atol=1e-4 if "-k" in options else 1e-8
    )
    marks = "--sequence visit" * ("visit" in options)
    wanted = chalkwork(f"apply model.cw whole.csv {marks} --json --output wanted.parquet")
    found = chalkwork(f"apply model.cw 'part*.parquet' {marks} --json --output found.parquet")
    assert_frame_equal(pd.read_parquet("found.parquet"), pd.read_parquet("wanted.parquet"), check_dtype=False)
    assert numbers(found) == pytest.approx(numbers({key: wanted[key] for key in found}))


def test_on_the_users_cluster_with_a_checkpoint_and_a_report(table, chalkwork, workers):
    wanted = chalkwork("fit mixture whole.csv -k 2 --json")
    options = f"--checkpoint c.cw --report r.html --scheduler {workers.scheduler_address}"
    found = chalkwork(f"fit mixture parts -k 2 --json {options}")
    assert found["left_out"] == wanted["left_out"] and found["log_likelihood"] == pytest.approx(
        wanted["log_likelihood"]
    )
    assert cw.load("c.cw").log_likelihood_ == found["log_likelihood"]


@pytest.mark.parametrize(
    "command", ["estimate mle normal --columns b", "stats anova --response a --factors kind"]
)
def test_other_commands(command, table, chalkwork):
    assert numbers(chalkwork(f"{command} parts --json")) == pytest.approx(
        numbers(chalkwork(f"{command} whole.csv --json"))
    )


@pytest.mark.parametrize("command", ["describe", "describe --columns b", "missing"])
def test_descriptions_are_left_to_dask(command, table, chalkwork, workers):
    wanted = chalkwork(f"stats {command} whole.csv --json")
    for source in "parts", f"'part*.parquet' --scheduler {workers.scheduler_address}":
        found = chalkwork(f"stats {command} {source} --json --report r.html")
        assert numbers(found) == pytest.approx(numbers(wanted), rel=1e-9) and found["n_rows"] == 300
        gaps = found.get("missing", found)
        assert (gaps["counts"].get("b") or found["n_dropped"]) == table["b"].isna().sum()


def test_columns_are_chosen_from_all_the_files(table, chalkwork, monkeypatch):
    monkeypatch.setattr("chalkwork.io.tables.many._ROWS_SAMPLED", 1)
    for number in range(2):
        rare = (table["id"] == 250) * number * 1.5
        table[["a"]].assign(rare=rare, same=7).to_csv(f"rare{number}.csv", index=False)
    assert chalkwork("fit pca 'rare*.csv' --json")["columns"] == ["a", "rare"]


@pytest.mark.parametrize(
    "change, command, words",
    [
        (lambda rows: rows.assign(a="high"), "mixture", "“a” holds different kinds"),
        (lambda rows: rows.drop(columns="a"), "mixture", "part12.csv: There is no column “a”"),
        (lambda rows: rows.assign(kind="OAK"), "naive-bayes --target kind", "“oak” in one file and “OAK”"),
        (
            lambda rows: rows.assign(visit=0.5),
            "mixture --columns visit --family poisson",
            "part12.csv: Row 1 of",
        ),
        (lambda rows: rows[::-1], "hmm --columns a --time id", "part12.csv: Row 2 goes back in “id”"),
        (lambda rows: rows, "mixture --output parts/part8.csv", "among the files"),
        (lambda rows: rows, "mixture --output parts/new.csv", "among the files"),
        (lambda rows: rows, "mixture --checkpoint /dev/null", "path of a file"),
    ],
)
def test_faults_name_the_file(change, command, words, table, chalkwork):
    change(table[240:]).to_csv("parts/part12.csv", index=False)
    assert words in chalkwork(f"fit {command} parts", 2)


def test_the_names_of_folders_are_columns(table, chalkwork):
    table["site"] = np.where(table["a"] > 1, "south east", None)
    table.to_parquet("hive", partition_cols=["kind", "site"])
    found = chalkwork("fit naive-bayes 'hive/kind=*' --target kind --columns a --json --output found.csv")
    rows = pd.read_csv("found.csv").sort_values("id", ignore_index=True)
    assert found["n_rows"] == 300
    assert_frame_equal(rows[["a", "kind", "site"]], table[["a", "kind", "site"]], check_dtype=False)


def test_a_large_parquet_file_is_read_by_row_groups(table, chalkwork, tmp_path, monkeypatch):
    monkeypatch.setattr("chalkwork.io.tables.many._CELLS_PER_PIECE", 500)
    monkeypatch.setattr("chalkwork.io.tables.limits.MAX_CELLS", 1000)
    monkeypatch.setattr("chalkwork.io.tables.many.check_shape", lambda *_shape: None)
    table.assign(count=np.where(table["id"] == 250, 0.5, 1)).to_parquet("big.parquet", row_group_size=35)
    assert "limit" in chalkwork("fit mixture big.parquet", 2)
    found = chalkwork("fit mixture 'big*' -k 1 --columns a --json --output found.csv")
    assert found["log_likelihood"] == pytest.approx(-150 * np.log(2 * np.pi * np.e * table["a"].var(ddof=0)))
    assert pd.read_csv("found.csv")["a"].tolist() == table["a"].tolist()
    assert "big.parquet: Row 251 " in chalkwork("fit mixture 'big*' --columns count --family poisson", 2)


def test_files_that_differ_in_form_give_one_output(table, chalkwork):
    table[240:].drop(columns="colour").iloc[:, ::-1].rename(columns=str.upper).to_csv(
        "parts/part12.csv", index=False, sep=";", decimal=",", encoding="utf-16"
    )
    chalkwork("fit kmeans parts -k 1 --columns a --output found.csv")
    found = pd.read_csv("found.csv")
    assert found["a"].tolist() == table["a"].tolist() and found["colour"].count() == 240


def test_no_table_in_a_folder_is_lost_or_counted_twice(tmp_path):
    for name in "data/a.csv", "data/b.csv.gz", "data/notes.txt", "data/.hidden/c.csv", "other/d.csv":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    for name, target in {"more": "../other", "loop": ".", "same.csv": "a.csv", "gone.csv": "nowhere"}.items():
        (tmp_path / "data" / name).symlink_to(target)
    names = sorted(file.resolve().name for file in files_of(tmp_path / "data"))
    assert names == ["a.csv", "b.csv.gz", "d.csv", "nowhere"]


@pytest.mark.parametrize(
    "pattern, output, is_read",
    [
        ("data/**/*.csv", "data/new.csv", True),
        ("data/**/*.csv", "data/a/b/new.csv", True),
        ("data/year=*", "data/year=1/new.csv", True),
        ("data/year=*", "data/new.csv", False),
        ("data/*.csv", "data/new.parquet", False),
        ("*.csv", "data/new.csv", False),
    ],
)
def test_an_output_that_a_pattern_would_match(pattern, output, is_read, tmp_path):
    assert would_be_read(tmp_path / output, tmp_path / pattern) == is_read


def test_without_dask_the_extra_is_named(table, chalkwork, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "chalkwork[dask]" in chalkwork("fit mixture parts", 2)


def test_a_pattern_that_the_shell_expanded(table, chalkwork):
    assert "in quotes" in chalkwork("fit mixture part8.parquet part10.parquet", 2)


def test_each_file_is_read_once(table, chalkwork, monkeypatch):
    read, files = Request.read, []
    monkeypatch.setattr(Request, "read", lambda self, file: files.append(file.path) or read(self, file))
    chalkwork("fit linear parts --target a --columns b,colour")
    assert sorted(files) == sorted(files_of(Path("parts")))
