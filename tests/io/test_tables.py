"""Text tables. Each test runs twice, as a few cells are matched in Python and many in Arrow."""

import csv
import io
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from chalkwork.errors import InputError, LimitError
from chalkwork.io.tables import limits, texts
from chalkwork.io.tables.reading import read_table


@pytest.fixture(params=["few", "many"])
def read(request, tmp_path, monkeypatch):
    if request.param == "many":
        monkeypatch.setattr(texts, "_FEW", 0)

    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        frame = read_table(path, **options)
        return {name: [None if pd.isna(cell) else cell for cell in frame[name]] for name in frame}

    return read


CLEAN = {"name": ["a", "b", "c"], "x": [1.5, -2.25, 1234.5], "n": [10, 20, 40]}
BODY = "a,1.5,10\nb,-2.25,20\nc,1234.5,40\n"
TEXT = "name,x,n\n" + BODY


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.strip(),
        TEXT.replace(",", "\t"),
        TEXT.replace(",", "|"),
        TEXT.replace(",", "   "),
        TEXT.replace(",", " , "),
        TEXT.replace(",", ";").replace(".", ","),
        TEXT.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
        TEXT.replace("1234.5", '"1,234.5"'),
        TEXT.replace("1234", "1\u202f234"),
        TEXT.replace("-2.25", "−２．２５"),
        TEXT.replace("a,1", '"a" ,1'),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", "\r\r\n"),
        TEXT.replace("\n", "\r\n", 2),
        TEXT.replace("\n", ",\n"),
        TEXT.replace("\nb", "\n\n,,\n  \nb"),
        TEXT.replace("\nb", "\n , ,\nb"),
        TEXT.replace("\nb", "\n\nb") + ",,\n",
        TEXT + ",,\n,,\n\n",
        "".join(f",{line}\n" for line in TEXT.splitlines()),
        "\n\n" + TEXT,
        "sep=;\n" + TEXT.replace(",", ";"),
        "Results\n" + TEXT,
        "Results, as of May\n\n" + TEXT,
        '"Results\nof May",,\n,,\n' + TEXT,
        "Exported:,2024-05-01\nRows:,3\n\n" + TEXT,
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-le"),
    ],
)
def test_same_result_as_the_clean_file(read, content):
    assert read(content) == CLEAN


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("城市,温度\n北京,1\n上海,5\n".encode("gbk"), {"城市": ["北京", "上海"], "温度": [1, 5]}),
        ("café,x\nZürich,1\nGenève,5\n".encode("cp1252"), {"café": ["Zürich", "Genève"], "x": [1, 5]}),
        ("a,x\ne\u0301,1\né,5\n", {"a": ["é", "é"], "x": [1, 5]}),
        ("1,2.5\n3,4.5\n", {"column1": [1, 3], "column2": [2.5, 4.5]}),
        ("1871,1120\n1872,1160\n", {"column1": [1871, 1872], "column2": [1120, 1160]}),
        ("a,\nb,2\nc,5\n", {"column1": ["a", "b", "c"], "column2": [None, 2, 5]}),
        (
            "a,,\nb,2,7\nc,5,8\n",
            {"column1": ["a", "b", "c"], "column2": [None, 2, 5], "column3": [None, 7, 8]},
        ),
        ("sun\nrain\nsun\n", {"column1": ["sun", "rain", "sun"]}),
        (",x\n0,5\n1,7\n", {"column1": [0, 1], "x": [5, 7]}),
        ("x\n3\n\n4\n9\n\n\n", {"x": [3, None, 4, 9]}),
        ("x\r\n\r\n3\r\n4\r\n", {"x": [None, 3, 4]}),
        ("x\n\n3\n\n4\n\n9\n", {"x": [3, 4, 9]}),
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("Flow of the Nile\nx\n3\n4\n", {"x": [3, 4]}),
        ("Source,Survey\n\nt,x\n3,4\n5,6\n", {"t": [3, 5], "x": [4, 6]}),
        ("x,y\nNA,1\nn/a,2\n-,3\n,4\n7,NA\n", {"x": [None] * 4 + [7], "y": [1, 2, 3, 4, None]}),
        ("x,y\n1,2\nNA,NA\n5,6\n", {"x": [1, None, 5], "y": [2, None, 6]}),
        ("sex,x\nmale,1\nNA,5\nNone,2\n", {"sex": ["male", None, "None"], "x": [1, 5, 2]}),
        ("region,test\nEU,+\nNA,-\n", {"region": ["EU", "NA"], "test": ["+", "-"]}),
        ("ok,x\nTRUE,1\nfalse,5\n", {"ok": [True, False], "x": [1, 5]}),
        ('x,y\n"1,234",0.5\n"2,345",1.5\n', {"x": [1234, 2345], "y": [0.5, 1.5]}),
        ("x;y\n1,234;0,5\n2,345;1,5\n", {"x": [1.234, 2.345], "y": [0.5, 1.5]}),
        ("x,y\n1.234,1\n2.345,5\n", {"x": [1.234, 2.345], "y": [1, 5]}),
        ("id\n9007199254740993\n9007199254740995\n", {"id": [2**53 + 1, 2**53 + 3]}),
        ('a,x\n"p,\n""q""",1\nr,5\n', {"a": ['p,\n"q"', "r"], "x": [1, 5]}),
        ('a\tx\n"so" he said\t1\n"r\t5\n', {"a": ['"so" he said', '"r'], "x": [1, 5]}),
        ("x,y\n1,1\n2,2\n3,3\n", {"x": [1, 2, 3], "y": [1, 2, 3]}),
    ],
)
def test_right_values(read, content, expected):
    assert read(content) == expected


@pytest.mark.parametrize(
    "days",
    [
        ("2024-01-02", "2024-01-13T00:00:00"),
        ("2024/1/2", "2024/1/13"),
        ("02/01/2024", "13/01/2024"),
        ("1/2/24", "1/13/24"),
        ("02.01.2024", "13.01.2024"),
        ("2024年1月2日", "2024年1月13日"),
        ("2 Jan 2024", "13-Jan-2024"),
        ("2024-01-02T08:00+08:00", "2024-01-13 00:00Z"),
    ],
)
def test_dates(read, days):
    assert read("d,x\n{},1\n{},5\n".format(*days))["d"] == [
        pd.Timestamp(2024, 1, 2),
        pd.Timestamp(2024, 1, 13),
    ]


@pytest.mark.parametrize(
    ("content", "parts"),
    [
        ("", ["empty"]),
        ("x,y\n", ["no rows"]),
        (TEXT + "Total,1233.75,70\n", ["“Total”", "line 5", "delete the row"]),
        (TEXT + "合计,1233.75,70\n", ["line 5", "delete the row"]),
        (TEXT + "Mean,411.25,23.3\n", ["line 5", "delete the row"]),
        ("t,x\n1,5\n2,6\n4,7\n,18\n", ["line 5", "“x”", "delete the row"]),
        (TEXT + "\nSource: a survey,,\n", ["line 6", "delete the row"]),
        ("name,x,n\n,cm,kg\n" + BODY, ["“cm”", "line 2", "“x”", "units"]),
        ("Title\n\n" + TEXT.replace("20", "oops"), ["“oops”", "line 5", "“n”", "--text"]),
        (TEXT.replace("20", "2_0"), ["“2_0”", "line 3"]),
        (TEXT.replace("20", "0x14"), ["“0x14”", "line 3"]),
        (TEXT.replace("20", "0x14").replace("-2.25", "−2.25"), ["“0x14”", "line 3"]),
        ("d,x\n2024-01-02,1\n9999-12-31,5\n", ["“9999-12-31”", "line 3"]),
        (TEXT.replace("b,", '"b"c,'), ["line 3", "quotation mark"]),
        (TEXT.replace("20", "+-2"), ["“+-2”", "line 3"]),
        (TEXT.replace("20", "10²"), ["“10²”", "line 3"]),
        ("x\n1\n(2)\n(3)\n(4)\n", ["“(2)”", "line 3"]),
        ("x,y\n1 mm,1\n2 mm,5\n", ["“1 mm”", "line 2", "unit"]),
        ('x,y\n"1,234",1\n"2,345",5\n', ["“1,234”", "line 2", "“x”", "--decimal"]),
        ("x;y\n1.234;1\n2.345;5\n", ["“1.234”", "--decimal"]),
        ("x;y\n1,5;1\n2,5;5\n3.5;7\n", ["“3.5”", "line 4"]),
        ("a,x\nred,1\nred,5\nRed,2\n", ["“Red”", "line 4", "“red”", "--text"]),
        (TEXT.replace(",20", ""), ["line 3", "3 cells wide"]),
        (TEXT.replace(",20", ",20,5"), ["line 3", "3 cells wide"]),
        ("x,y\n1,2,3\n4,5,6\n", ["line 2", "2 cells wide"]),
        (TEXT.replace("b,", '"b,'), ["line 3", "quotation mark"]),
        ('x,a\n1,p\n2,"\n3,"\n4,q\n', ["line 3", "quotation mark"]),
        ("d,x\n01/02/2024,1\n03/04/2024,5\n", ["line 2", "--dates"]),
        ("d,x\n2024-01-02,1\n2024-02-30,5\n", ["“2024-02-30”", "line 3"]),
        ("d,x\n2024-01-02,1\n2024-13-01,5\n", ["“2024-13-01”", "line 3"]),
        ("x,x\n1,2\n3,4\n", ["“x”", "rename"]),
        ("land,2019,2020\na,1,2\nb,3,4\n", ["line 1", "--header"]),
        ("1.5,oops\n2.5,3\n3.5,4\n", ["line 1", "--no-header"]),
        (b"\x1f\x8b\x08\x00", ["unpack"]),
    ],
)
def test_refusal_names_the_cause(read, content, parts):
    with pytest.raises(InputError) as caught:
        read(content)
    assert [part for part in parts if part not in str(caught.value)] == []
    assert caught.value.message.render("zh") != caught.value.message.render("en")


def test_each_mend_works(read):
    assert read('x,y\n"1,234",1\n', decimal=".")["x"] == [1234]
    assert read('x,y\n"1,234",1\n', decimal=",")["x"] == [1.234]
    assert read("1,5\n2,5\n3\n", decimal=",") == {"column1": [1.5, 2.5, 3]}
    assert read("a\n007\nNA\nna\nb\n", text=["A"]) == {"a": ["007", "NA", "na", "b"]}
    assert read(TEXT + "Total,1,2\n", text=["name"])["n"] == [10, 20, 40, 2]
    assert read("d\n01/02/2024\n", dates="mdy") == {"d": [pd.Timestamp(2024, 1, 2)]}
    assert read("2019,2020\n1,2\n", header=True) == {"2019": [1], "2020": [2]}
    assert read("sun\nrain\n", header=False) == {"column1": ["sun", "rain"]}
    assert read("a:b\n1:2\n", separator=":") == {"a": [1], "b": [2]}
    assert read("имя\nда\n".encode("cp1251"), encoding="cp1251") == {"имя": ["да"]}
    with pytest.raises(InputError, match="line 2 is not utf-8"):
        read(b"a\n\xe9\n", encoding="utf-8")


def test_a_fault_in_an_unused_column_does_not_matter(read):
    faulty = TEXT.replace("20", "oops")
    assert read(faulty, columns=["X "]) == {"x": CLEAN["x"]}
    assert read(faulty, columns=["x"], keep_others=True) == CLEAN | {"n": ["10", "oops", "40"]}
    assert read("x,y\n1,a\n,b\n3,c\n", columns=["x"]) == {"x": [1, None, 3]}
    with pytest.raises(InputError, match="line 5"):
        read(TEXT + "Total,1233.75,70\n", columns=["x"])


def test_totals_of_rounded_cells_and_closing_statistics(read):
    exact = [40 + 7 * i % 13 + 0.14 for i in range(30)]
    table = "name,x\n" + "".join(f"n{i},{x:.1f}\n" for i, x in enumerate(exact))
    total, mean = f"{sum(exact):.1f}", f"{sum(exact) / 30:.2f}"
    for ending in f",{total}", f"all,{total}", f"平均分,{mean}", "总分,1\n平均分,2", f"Mean,{mean}\nSD,3.8":
        with pytest.raises(InputError, match=r"line 32.*delete the row"):
            read(f"{table}{ending}\n")
    for ending in "SD,3.8", f"big,{sum(exact) + 5:.1f}":
        assert len(read(f"{table}{ending}\n")["x"]) == 31
    assert read("x\n" + "".join(f"{2**i}\n" for i in range(12)))["x"][-1] == 2048


def test_what_lies_past_the_first_rows(read):
    start = "x,y\n" + "1,2.5\n" * 500
    assert read(start + "1.5,NA\n−3,\n") == {"x": [1] * 500 + [1.5, -3], "y": [2.5] * 500 + [None, None]}
    for ending in ("1,oops\n1,2\n", "1\n1,2\n", '1,"2\n1,2\n', "Total,3\n", "500,1250\n"):
        with pytest.raises(InputError, match="line 502"):
            read(start + ending)


def test_late_cells_that_a_float_would_misread(read):
    start = "n;y\n" + "7;2\n" * 500
    assert read(start + f"{2**53 + 1};3\n")["n"][-1] == 2**53 + 1
    with pytest.raises(InputError, match=r"1\.000.*line 502.*--decimal"):
        read(start + "1.000;3\n")
    with pytest.raises(InputError, match="line 502 has 3"):
        read(start.replace("\n", ";\n") + "1;3;NA\n")


@pytest.mark.parametrize("shift", range(3))
def test_the_sample_for_the_encoding_may_end_inside_a_character(read, monkeypatch, shift):
    monkeypatch.setattr("chalkwork.io.decoding._SAMPLE_BYTES", 41 + shift)
    assert read("x,city\n" + "1,北京上海广州\n" * 9)["city"] == ["北京上海广州"] * 9


@pytest.mark.skipif(sys.platform == "win32", reason="Windows forbids such names")
def test_a_name_is_never_a_pattern(read):
    read("name,x,n\nz,9,9\n", name="a1.csv")
    for name in ("a*.csv", "a[1].csv", "it's.csv.gz", "c0=5.csv"):
        assert read(TEXT, name=name) == CLEAN


def test_limits(read, monkeypatch):
    for limit, value in (("MAX_BYTES", 20), ("MAX_CELLS", 8), ("MAX_COLUMNS", 2)):
        with monkeypatch.context() as patch:
            patch.setattr(limits, limit, value)
            with pytest.raises(LimitError):
                read(TEXT)


def test_missing_file_and_folder(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="Cannot read"):
            read_table(path)


@pytest.mark.parametrize("seed", range(25))
def test_any_dialect_reads_the_same(read, seed):
    rng = random.Random(seed)
    count = rng.choice([8, 30, 260])
    words = ["北京市", "上海市", "two words", "a,b", 'say "hi"', "x;y"]
    table = {
        "测量结果": [rng.gauss(0, 1) * 10 ** rng.randint(-8, 8) for _ in range(count)],
        "count": [rng.choice([None, rng.randint(-5, 5000)]) if row else 1 for row in range(count)],
        "label": [rng.choice(words) for _ in range(count)],
    }
    table = {name: table[name] for name in rng.sample(list(table), 3)}
    separator, gap, pad = rng.choice(",;\t"), rng.choice(["", "NA", "n/a", "-"]), rng.choice(["", " "])
    mark = rng.choice(".,")

    def spell(cell):
        if cell is None:
            return gap
        return pad + (repr(cell).replace(".", mark) if isinstance(cell, float) else str(cell)) + pad

    rows = [list(table), *([spell(cell) for cell in row] for row in zip(*table.values(), strict=True))]
    if rng.random() < 0.3:
        rows.insert(rng.randrange(len(rows)), rng.choice([[], ["", "", ""]]))
    if rng.random() < 0.3:
        rows.insert(0, ["A title"])
    text = io.StringIO()
    quoting, ending = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]), rng.choice(["\n", "\r\n", "\r"])
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending).writerows(rows)
    assert read(text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "gbk"]))) == table


def test_types(tmp_path):
    (tmp_path / "t.csv").write_text(TEXT)
    frame = read_table(tmp_path / "t.csv")
    assert (frame["x"].dtype, frame["n"].dtype) == (np.float64, np.int64)
    frame.loc[0, "x"] = 0  # Arrow's own memory would refuse.


def test_a_small_file_loads_no_other_reader(tmp_path):
    (tmp_path / "t.csv").write_text(TEXT)
    script = (
        "import sys; from chalkwork.io.tables.reading import read_table; read_table(sys.argv[1]);"
        "print([name for name in ('pyarrow.parquet', 'chardet', 'python_calamine') if name in sys.modules])"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script, tmp_path / "t.csv"], text=True).strip() == "[]"
    )


@pytest.mark.parametrize("stray", ['"Hi" she said', '"Never closed'])
def test_a_stray_quote_late_in_tab_separated_messages(read, stray):
    messages = ['She said "no"', *(f"message number {n}" for n in range(3000)), stray, "the end"]
    assert read("".join(f"ham\t{text}\n" for text in messages), header=False)["column2"] == messages


def test_messages_may_differ_only_in_case_but_labels_may_not(read):
    for messages in ["Win cash now", "win cash now", "See you at lunch"], ["免费领取大奖。", "免费领取大奖"]:
        assert read("n,text\n" + "".join(f"1,{text}\n" for text in messages))["text"] == messages
    with pytest.raises(InputError, match="differs from"):
        read("n,degree\n" + "1,Master of Arts\n" * 5 + "2,master of arts\n")


def test_a_wide_table_keeps_the_order_and_types_of_its_columns(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(4, 150)).round(2)).add_prefix("x")
    frame.insert(0, "name", ["a", "b", "c", "d"])
    frame.insert(70, "count", [4, 1, 9, 2])
    frame.to_csv(tmp_path / "wide.csv", index=False)
    pd.testing.assert_frame_equal(read_table(tmp_path / "wide.csv"), frame, check_dtype=False)
    assert read_table(tmp_path / "wide.csv")["count"].dtype == np.int64
