"""BIF as people have it, and the commands."""

import gzip
import math
from pathlib import Path

import pandas as pd
import pytest

import chalkwork as cw

CLEAN = """network demo {
}
variable age {
  type discrete [ 3 ] { <5, Asy/Patch, 12+ };
}
variable 天气 {
  type discrete [ 2 ] { 下雨天, None };
}
variable c {
  type discrete [ 2 ] { yes, no };
}
probability ( age ) {
  table 0.2, 0.3, 0.5;
}
probability ( 天气 ) {
  table 0.5, 0.5;
}
probability ( c | age, 天气 ) {
  (<5, 下雨天) 0.1, 0.9;
  (12+, None) 0.4, 0.6;
  (<5, None) 0.2, 0.8;
  (Asy/Patch, 下雨天) 0.4, 0.6;
  (Asy/Patch, None) 0.4, 0.6;
  (12+, 下雨天) 0.4, 0.6;
}
"""
HEAD = CLEAN[: CLEAN.index("  (<5, 下")]


def read(folder, content):
    (folder / "net.bif").write_bytes(content.encode() if isinstance(content, str) else content)
    return cw.BayesNet.read(folder / "net.bif")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("gbk"),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.replace("\n", " ").replace(", ", ",").replace(" ]", "]"),
        "/* a {\n b */" + CLEAN.replace(";\n", "; // it's a note; really\n"),
        CLEAN.replace("{\n", '{ // a\n  property "at = (1, 2); http://x" ;\n property size = {1, 2};\n'),
        CLEAN.replace("age", '"age"').replace("12+", '"12+"').replace(" |", "").replace(",", ""),
        HEAD + "default 0.4, 0.6; (<5, None) 2e-1, .8; (<5, 下雨天) 0.1, 0.9; }",
        HEAD + "table 0.1 0.2 0.4 0.4 0.4 0.4\n 0.9 0.8 0.6 0.6 0.6 0.6; }",
        CLEAN.replace("0.5, 0.5", "0.495, 0.495"),
    ],
    ids=range(13),
)
def test_bif_as_people_have_it(tmp_path, content):
    net = read(tmp_path, content)
    assert net.states_ == {"age": ["<5", "Asy/Patch", "12+"], "天气": ["下雨天", "None"], "c": ["yes", "no"]}
    assert net.tables_["c"][..., 0].tolist() == [[0.1, 0.2], [0.4, 0.4], [0.4, 0.4]]
    assert net.tables_["天气"].tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[ 3 ]", "[ 4 ]", "Line 3 .* should list 4"),
        ("0.2, 0.8", "0.2, 0.7", r"Line 21 .*P\(c \| age = <5, 天气 = None\) add up to 0.9"),
        ("0.2, 0.8", "0,2, 0,8", "Line 21 .*“2”"),
        ("0.2, 0.8", "nan, 0.8", "Line 21 .*“nan”"),
        ("0.2, 0.8", "0.2, 0.8, 0", "Line 21 .* 3 numbers"),
        ("(<5, None)", "(<6, None)", "Line 21 .* not a setting"),
        ("(<5, None)", "(12+, None)", "Line 21 .* repeats"),
        ("  (<5, None) 0.2, 0.8;\n", "", "Line 18 .* no row for"),
        ("( age )", "( aeg )", "Line 12 .*“aeg” is not declared"),
        ("下雨天) 0.4, 0.6;\n}", "下雨天) 0.4", "Line 24 .* ends before"),
        (CLEAN, "", "Line 1 .* ends before"),
    ],
    ids=range(11),
)
def test_a_fault_names_its_line(tmp_path, old, new, message):
    with pytest.raises(cw.InputError, match=message):
        read(tmp_path, CLEAN.replace(old, new))


def test_any_names_survive_and_pyagrum_reads_the_file(tmp_path):
    states = {
        "下 雨": ["是", 'a"b;}', "s1"],
        "table": [True, False],
        "1": [1, "1", 2.5],
        "*/\n\u2028": ["1e5", "property", "//"],
    }
    tables = {name: [1 / len(labels)] * len(labels) for name, labels in states.items()}
    net = cw.BayesNet([("下 雨", "table")], states, tables | {"table": [[1e-300, 1], [1 / 3, 2 / 3], [0, 1]]})
    for name in "net.bif.gz", "net.bif":
        net.write(tmp_path / name)
        assert repr(cw.BayesNet.read(tmp_path / name).to_dict()) == repr(net.to_dict())
    peer = pytest.importorskip("pyagrum").loadBN(str(tmp_path / "net.bif"))
    assert peer.cpt(1).toarray() == pytest.approx(net.tables_["table"])
    assert "<script" not in cw.BayesNet(tables={"<script>$": {"<script>": 1}}).marginals().explain().html()


def test_the_net_commands(chalkwork):
    chalkwork("net show --example sprinkler --save s.bif")
    chalkwork("net show s.bif --save s.cw --report show.html")
    exact = chalkwork("net query s.cw --target Rain --given wet=yes --json")
    assert exact["probabilities"]["rain"]["yes"] == pytest.approx(0.4581 / 0.6471)
    rough = chalkwork("net query s.bif --given wet=yes --method weighting --json --output p.csv")
    assert (
        rough["probabilities"]["rain"]["yes"] == pytest.approx(0.7079, abs=0.01)
        and len(pd.read_csv("p.csv")) == 8
    )
    assert chalkwork("net query s.bif --target rain,cloudy --joint --json")["table"] == [
        [0.4, 0.1],
        [0.1, 0.4],
    ]
    assert "independent" in chalkwork(
        "net independent s.bif --between rain,sprinkler --given cloudy --explain"
    )
    best = chalkwork("net most-probable s.bif --given wet=yes --given cloudy=no --json --report best.html")
    assert best["log_probability"] == pytest.approx(math.log(0.5 * 0.5 * 0.8 * 0.9))
    assert len(chalkwork("net sample s.bif -n 7 --json")["rows"]) == 7
    assert "no state “damp”" in chalkwork("net query s.bif --given wet=damp", 2)
    assert "--seed does not apply" in chalkwork("net query s.bif --seed 0", 2)
    assert "--encoding does not apply" in chalkwork("net show s.cw --encoding gbk", 2)
    assert "name=value" in chalkwork("net query s.bif --given wet", 2)
    assert "Line 1" in chalkwork("net show nile.csv", 2)


def test_fit_and_apply(chalkwork):
    Path("net.bif").write_text(CLEAN, encoding="utf-8")
    Path("rows.csv").write_text(
        "id,AGE,天气,c\n1,<5,None,YES\n2,12+,下雨天,\n3,<5,None,no\n4,NA,None,no\n", encoding="utf-8"
    )
    fitted = chalkwork("fit bayesnet rows.csv --network net.bif --prior 1 --json --report fit.html")
    assert fitted["n_rows"] == 4 and fitted["tables"]["天气"] == pytest.approx([2 / 6, 4 / 6])
    assert chalkwork("fit bayesnet rows.csv --arcs 天气->c --json")["tables"]["天气"] == [0.75, 0.25]
    chalkwork("net show net.bif --save net.cw")
    chalkwork("apply net.cw rows.csv --target c --output out.csv")
    assert pd.read_csv("out.csv")["p_c=yes"].tolist() == pytest.approx([0.2, 0.4, 0.2, 0.36])
    assert "--output" in chalkwork("fit bayesnet rows.csv --arcs age->c --target c", 2)
    assert "--hidden" in chalkwork("fit bayesnet rows.csv --arcs h->c", 2)
    assert "hidden" in chalkwork("fit bayesnet rows.csv --arcs h->c,h->age --hidden h=2 --output out.csv")
    Path("rows.csv").write_text("age,c\n<5,yes\n<5,maybe\n")
    assert "Row 2 of column “c” is “maybe”" in chalkwork("apply net.cw rows.csv", 2)
