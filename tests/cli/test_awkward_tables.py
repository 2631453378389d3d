"""Tables as people save them, through every command that reads one."""

import csv
import io
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from chalkwork.cli.app import program, run

# Each command, and the columns of the table that it is given. It must use all but a leading year.
COMMANDS = {
    "fit mixture {} -k 2 --n-init 1 --max-iter 2": "year size mass",
    "fit hmm {} -k 2 --n-init 1 --max-iter 2 --sequence kind": "year size kind",
    "fit kmeans {} -k 2 --n-init 1 --weights mass": "year size mass",
    "fit markov {}": "year kind",
    "fit kalman {} --method em --max-iter 1": "year size",
    "fit particle {} --particles 20": "year size",
    "fit bayesnet {} --arcs kind->side": "kind side",
    "fit dbscan {} --eps 500": "year size mass",
    "fit hierarchical {}": "year size mass",
    "fit naive-bayes {} --target kind --folds 2": "year size side kind",
    "fit discriminant {} --target kind --folds 2": "year size mass kind",
    "fit logistic {} --target kind --folds 2": "year size side kind",
    "fit svm {} --target kind --folds 2": "year size mass kind",
    "fit pca {}": "year size mass",
    "fit gp {} --target size --kernel linear --noise-variance 1e6": "size mass",
    "fit linear {} --target size": "year size mass kind",
    "fit distribution {} --family normal": "year size",
    "stats silhouette {} --labels kind": "year size kind",
    "stats separable {} --target kind": "year size kind",
    "stats describe {}": "size mass kind",
    "stats missing {}": "size kind",
    "stats t-test {} --response size --group kind": "size kind",
    "stats z-test {} --sd 900": "size",
    "stats proportion-test {} --response side --group kind --success left": "side kind",
    "stats chi2-test {} --columns kind,side": "kind side",
    "stats fisher-test {} --columns kind,side": "kind side",
    "stats chi2-fit {} --columns kind": "kind",
    "stats normality {}": "size",
    "stats equal-variances {} --response size --group kind": "size kind",
    "stats mann-whitney {} --response size --group kind --no-exact": "size kind",
    "stats wilcoxon {} --columns size,mass": "size mass",
    "stats kruskal-wallis {} --response size --group kind --no-exact": "size kind",
    "stats correlation {}": "year size mass",
    "stats multiple-correlation {} --response size --predictors mass,year": "size mass year",
    "stats canonical-correlation {} -x size -y mass,year": "size mass year",
    "stats kendall-w {} --columns size,mass,year": "size mass year",
    "stats anova {} --response size --factors kind,side": "size kind side",
    "stats tukey {} --response size --factor kind": "size kind",
    "stats regress {} --response size": "year size mass kind",
    "stats bayesian-regress {} --response size --degree 1": "size mass",
    "probability event 'size > 0' {} --given 'side = left'": "size side",
    "probability independent 'kind; side' {}": "kind side",
    "probability joint {}": "kind side",
    "probability variable {} --of size": "size",
    "probability expectation {} --of size": "size",
    "probability covariance {} --of size --with mass": "size mass",
    "probability markov {} --of 'size^2' --threshold 1e6": "size",
    "probability chebyshev {} --of size --distance 1000": "size",
    "probability large-numbers {} --of size -n 20": "size",
    "probability central-limit {} --of size --runs 20": "size",
    "estimate mle normal {}": "year size",
    "estimate map normal {} --known sd=900 --prior 'normal(0, 1000)'": "year size",
    "estimate posterior normal {} --known sd=900 --prior 'normal(0, 1000)'": "year size",
    "information self-information {} --columns side --outcome left": "side",
    "information entropy {} --columns size": "size",
    "information cross-entropy {} --columns mass,size": "size mass",
    "information kl {} --columns mass,size": "size mass",
    "information js {} --columns size,mass": "size mass",
    "information joint-entropy {} --columns kind,side": "kind side",
    "information conditional-entropy {} --columns kind,side": "kind side",
    "information mutual-information {} --columns size,kind": "size kind",
    "sample diagnose {} --chain kind": "size kind",
}
# `apply` has a reader for each kind of model, and is tried on whatever these save.
SAVING = [
    line
    for line in COMMANDS
    if line.startswith("fit") and line.split()[1] not in ("particle", "distribution")
]
MATRIX = [
    "show",
    "steps -n 2",
    "classes",
    "stationary",
    "limit",
    "balance",
    "absorption",
    "visits",
    "hitting --target 0",
    "sample",
]
TEXTS = {
    "fit crf {} --max-iter 2": "the D\n{0} N\nruns V\n\nthe D\n{1} N\n",
    "fit spelling {} --correct thr": "the {0} runs\nand the {1} too\n",
    "information text {}": "the {0} runs\nand the {1} too\n",
    "net show {}": "BIF",
    "net query {}": "BIF",
    "net independent {} --between a,b": "BIF",
    "net most-probable {}": "BIF",
    "net sample {}": "BIF",
}
BIF = """network n {{ }}
variable a {{ type discrete [ 2 ] {{ {0}, {1} }}; }}
variable b {{ type discrete [ 2 ] {{ yes, no }}; }}
probability ( a ) {{ table 0.3, 0.7; }}
probability ( b | a ) {{ ({0}) 0.1, 0.9; ({1}) 0.6, 0.4; }}
"""
IMAGES = ["linalg compress"]

FRENCH, CHINESE = ("crème", "thé-glacé"), ("对照组样本", "实验组样本")
WIDE = str.maketrans("0123456789", "０１２３４５６７８９")


def table(columns, kinds=FRENCH):
    rng = np.random.default_rng(8)
    cells = {
        "year": range(2001, 2017),
        "size": rng.normal(500, 1500, 16).round(2).tolist(),
        "mass": rng.uniform(1, 1800, 16).round(2).tolist(),
        "kind": [kinds[int(digit)] for digit in "0010110001110101"],
        "side": [("left", "right")[int(digit)] for digit in "0110100110101100"],
    }
    return [columns.split(), *map(list, zip(*(cells[name] for name in columns.split()), strict=True))]


def text(rows, number=str, separator=",", end="\n"):
    file = io.StringIO()
    spelled = ([number(cell) if isinstance(cell, float) else cell for cell in row] for row in rows)
    csv.writer(file, delimiter=separator, lineterminator=end).writerows(spelled)
    return file.getvalue()


def workbook(rows):
    file = io.BytesIO()
    pd.DataFrame(rows).to_excel(file, header=False, index=False, startrow=1, startcol=1)
    return file.getvalue()


def changed(rows, name, change, at=(5,)):
    rows = [list(row) for row in rows]
    for row in at:
        rows[row][rows[0].index(name)] = change(rows[row][rows[0].index(name)])
    return rows


def spellings(rows, titled=True):
    """Several habits share a file, which keeps the test quick."""
    title, blank = ("Field survey\n\n", [""] * len(rows[0]))
    is_wide = len(rows[0]) > 1
    yield (
        "European",
        (
            "sep=;\r\n" + text(rows, lambda x: f"{x:_}".replace(".", ",").replace("_", "."), ";", "\r\n")
        ).encode("cp1252"),
    )
    yield (
        "tabs, UTF-16",
        text(rows, lambda x: str(x).replace("-", "−").translate(WIDE), "\t", "\r").encode("utf-16"),
    )
    spaced = [[f" {cell:,} " if isinstance(cell, float) else f" {cell} " for cell in row] for row in rows]
    if is_wide:
        spaced = [["", *row, ""] for row in [*spaced[:2], blank, *spaced[2:], blank]]
    yield "title, spaces, blanks", (title * titled + text(spaced) + "\n\n").encode("utf-8-sig")
    yield "xlsx", workbook(rows)


def faults(rows):
    """Each with the words that its message must hold."""
    names = rows[0]
    yield "empty", "", "empty"
    if "size" in names:
        sums = [
            round(sum(column), 2) if isinstance(column[0], float) else ""
            for column in zip(*rows[1:], strict=True)
        ]
        yield "totals", text([*rows, sums]), "line 18"
        yield (
            "units",
            text([names, [{"size": "mm", "mass": "kg"}.get(name, "") for name in names], *rows[1:]]),
            "line 2",
        )
        yield "stray word", text(changed(rows, "size", lambda _: "lost")), "“lost” (line 6"
        whole = [[round(cell) if isinstance(cell, float) else cell for cell in row] for row in rows]
        yield "1,234", text(changed(whole, "size", lambda _: "1,234"), separator=";"), "--decimal"
    if "kind" in names:
        yield "case", text(changed(rows, "kind", str.upper)), "THÉ-GLACÉ"


@pytest.fixture
def outcome(tmp_path, monkeypatch, capsys):
    """What a command makes of a file's content: its JSON, or else its one line of complaint."""
    monkeypatch.chdir(tmp_path)

    def call(line, content):
        Path("table.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        status = run([*shlex.split(line.format("table.csv")), "--json"])
        out, err = capsys.readouterr()
        assert status == 0 or (status, out, len(err.splitlines())) == (2, "", 1)
        return err if status else json.loads(out)

    return call


def differences(outcome, line, columns, fit=None):
    def same(content, clean, renamed={}):  # noqa: B006
        found = json.dumps(outcome(line, content))
        for old, new in renamed.items():
            found = re.sub(old, new, found)
        return json.loads(found) == clean

    def read_clean(rows):
        if fit:
            outcome(fit + " --save model.cw", text(rows))
        clean = outcome(line, text(rows))
        assert isinstance(clean, dict), clean
        return clean

    if "kind" in columns:
        rows = table(columns, CHINESE)
        clean = read_clean(rows)
        if not same(text(rows).encode("gbk"), clean):
            yield "GBK"
    rows = table(columns)
    clean, names = read_clean(rows), rows[0]
    if clean.get("n_rows") != 16 or not clean.get("columns") or "left_out" not in clean:
        yield "does not say what it read"
    if names[0] == "year" and ("year" in clean["columns"] or not (fit or "year" in clean["left_out"])):
        yield "the year is a feature"
    yield from (name for name, content in spellings(rows) if not same(content, clean))
    if not same(
        text([[name.upper() for name in names], *rows[1:]]), clean, {name.upper(): name for name in names}
    ):
        yield "capitals"
    gappy = next(name for name in names if name != "year")
    marks = iter(["NA", "n/a", "-"])
    expected = outcome(line, text(changed(rows, gappy, lambda _: "", (3, 6, 9))))
    if not same(text(changed(rows, gappy, lambda _: next(marks), (3, 6, 9))), expected):
        yield "gaps"
    if "size" in names and not fit:  # Only numbers show that the first row is data.
        numbered = {name: f"column{place}" for place, name in enumerate(names, 1)}
        by_place = re.sub(rf"\b({'|'.join(names)})\b", lambda name: numbered[name[0]], line)
        headed = outcome(by_place, text([list(numbered.values()), *rows[1:]]))
        if isinstance(headed, str) or outcome(by_place, text(rows[1:])) != headed:
            yield "no header"
    for name, content, words in faults(rows):
        said = outcome(line, content)
        is_matched = fit and name == "case" and said == clean  # to a level that the model knows
        if not is_matched and not (isinstance(said, str) and words in said):
            yield f"{name}: {str(said)[:150]}"


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command_reads_any_spelling_and_names_any_fault(outcome, line):
    assert list(differences(outcome, line, COMMANDS[line])) == []


@pytest.mark.parametrize("fit", SAVING)
def test_a_saved_model_does_too(outcome, fit):
    line = "apply model.cw {}" + "".join(re.findall(r" --(?:sequence|target) \w+", fit))
    assert list(differences(outcome, line, COMMANDS[fit], fit)) == []


@pytest.mark.parametrize("question", MATRIX)
def test_a_transition_matrix(outcome, question):
    line, rows = f"markov {question} {{}}", [["from", "0", "thé"], ["0", 1.0, 0.0], ["thé", 0.25, 0.75]]
    assert isinstance(clean := outcome(line, text(rows)), dict)
    assert {
        name: found for name, content in spellings(rows) if (found := outcome(line, content)) != clean
    } == {}
    assert "lost" in outcome(line, text(changed(rows, "thé", lambda _: "lost", [2])))
    assert "empty" in outcome(line, "")


@pytest.mark.parametrize("line", TEXTS)
def test_a_text_in_any_encoding(outcome, line):
    for words, encodings in (FRENCH, ["utf-8-sig", "utf-16", "cp1252"]), (CHINESE, ["gbk"]):
        content = TEXTS[line].replace("BIF", BIF).format(*words)
        assert isinstance(clean := outcome(line, content), dict)
        for encoding, end in zip(encodings, ["\r\n", "\r", "\n"], strict=False):
            assert outcome(line, content.replace("\n", end).encode(encoding)) == clean, encoding
    assert isinstance(outcome(line, ""), str)


def test_every_command_that_reads_a_file_is_listed():
    def readers(command, words):
        for name, inner in getattr(command, "commands", {}).items():
            yield from readers(inner, [*words, name])
        for item in command.whole.params if hasattr(command, "whole") else ():
            is_argument = not item.opts[0].startswith("-")
            if item.name in ("file", "encoding") or (
                is_argument and re.search("file|table|image", item.help or "")
            ):
                yield " ".join(words)

    lines = [*COMMANDS, *TEXTS, *IMAGES, *(f"markov {question}" for question in MATRIX)]
    assert set(readers(program, [])) == {"apply", *(" ".join(line.split()[:2]) for line in lines)}
