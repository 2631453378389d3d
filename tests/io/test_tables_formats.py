"""Workbooks, Parquet, and the tables that we write."""

import csv
import datetime
import signal
import threading
import uuid
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from chalkwork.errors import InputError, LimitError
from chalkwork.io.tables import limits
from chalkwork.io.tables.interrupt import interruptibly
from chalkwork.io.tables.reading import read_table
from chalkwork.io.tables.writing import check_output_name, write_table, write_tables


def values(frame):
    return {name: [None if pd.isna(cell) else cell for cell in frame[name]] for name in frame}


def workbook(path, merge=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    book.save(path)
    return path


def test_workbook_as_people_lay_it_out(tmp_path):
    first, second = datetime.datetime(2024, 1, 2), datetime.datetime(2024, 1, 3, 4, 5)
    rows = [
        [],
        [None, "Title"],
        [],
        [None, "day", "x", "group"],
        [None, first, 0.1, "a"],
        [None, second, " 2.5 "],
    ]
    path = workbook(tmp_path / "t.xlsx", merge="D5:D6", Notes=[["About"], ["this file"]], Data=rows)
    frame = read_table(path)
    assert values(frame) == {"day": [first, second], "x": [0.1, 2.5], "group": ["a", "a"]}
    assert frame.attrs["sheet"] == "Data"
    assert (
        values(read_table(path, sheet="notes"))
        == values(read_table(path, sheet=1))
        == {"About": ["this file"]}
    )
    with pytest.raises(InputError, match="Notes, Data"):
        read_table(path, sheet="Other")


@pytest.mark.parametrize("stray", ["oops", "#DIV/0!", True, datetime.date(2024, 1, 2)])
def test_workbook_fault_names_its_row(tmp_path, stray):
    path = workbook(tmp_path / "t.xlsx", Data=[[], ["x"], [1], [stray], [5]])
    with pytest.raises(InputError, match="row 4 of sheet “Data”, column “x”"):
        read_table(path)


def test_workbook_limits(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "x", 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(LimitError):
        read_table(tmp_path / "far.xlsx")
    path = workbook(tmp_path / "t.xlsx", Data=[["x"]] + [[1]] * 2000)
    monkeypatch.setattr(limits, "MAX_BYTES", 2 * path.stat().st_size)
    with pytest.raises(LimitError):
        read_table(path)


def test_parquet_types(tmp_path):
    table = {
        "n": [1, None],
        "id": [2**53 + 1, 5],
        "price": [Decimal("0.10"), Decimal("2.50")],
        "day": [datetime.date(2024, 1, 2), None],
        "at": [datetime.datetime(2024, 1, 2, 3, tzinfo=datetime.UTC)] * 2,
        "a label": [" e\u0301", None],
        "ok": [True, False],
    }
    pl.DataFrame(table).write_parquet(tmp_path / "t.parquet")
    assert values(read_table(tmp_path / "t.parquet")) == table | {
        "price": [0.1, 2.5],
        "day": [pd.Timestamp(2024, 1, 2), None],
        "at": [pd.Timestamp(2024, 1, 2, 3)] * 2,
        "a label": ["é", None],
    }


def test_parquet_types_that_become_text(tmp_path):
    cells = {"id": uuid.UUID(int=5), "time": datetime.time(10, 5), "list": [1, 2], "long": 2**63 + 1}
    types = {"id": pa.uuid(), "long": pa.uint64()}
    table = {name: pa.array([getattr(cell, "bytes", cell)], types.get(name)) for name, cell in cells.items()}
    parquet.write_table(pa.table(table), tmp_path / "t.parquet")
    assert values(read_table(tmp_path / "t.parquet")) == {name: [str(cell)] for name, cell in cells.items()}


def test_parquet_from_frames_whose_types_differ(tmp_path):
    frames = [
        pd.DataFrame({"x": [1], "code": [7], "note": [np.nan]}),
        pd.DataFrame({"x": [0.5], "code": "b", "note": "c"}),
    ]
    write_tables(frames, tmp_path / "t.parquet", copied=True)
    assert pl.read_parquet(tmp_path / "t.parquet").rows() == [(1, "7", None), (0.5, "b", "c")]


def test_cut_off_files(tmp_path):
    pl.DataFrame({"x": [1, 2]}).write_parquet(tmp_path / "t.parquet")
    for path in (tmp_path / "t.parquet", workbook(tmp_path / "t.xlsx", Data=[["x"], [1]])):
        path.write_bytes(path.read_bytes()[:-30])
        with pytest.raises(InputError, match="damaged"):
            read_table(path)


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "it's[1].parquet"])
def test_round_trip(tmp_path, name):
    frame = pd.DataFrame(
        {
            "x": [0.1 + 0.2, -5e-324, np.nan, 1.7976931348623157e308, -1.234],
            "=名称": ["=1+1", "-", None, "a;@b", 'line\n"two", 北京'],
            "day": pd.to_datetime(["2024-01-02", "2024-01-03", None, "1900-01-01", "2024-01-05"]),
            "n": pd.array([1, -2, None, 4, 9], "Int64"),
            "level": pd.Categorical(["p", "q", None, "p", "p"]),
        },
        index=[5, 4, 3, 2, 2],
    )
    write_table(frame, tmp_path / name)
    assert values(read_table(tmp_path / name)) == values(frame)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_no_text_becomes_a_formula(tmp_path):
    texts = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1", "a;=1", "a\n=1", 'a;"=1']
    write_table(pd.DataFrame({"=head": texts, "x": -1.5, "mixed": [-2, *texts[1:]]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    for separator in ";,":
        with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.reader(file, delimiter=separator))
        live = {cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@＝"))}
        assert live <= {"-1.5", "-2"}
    assert rows[1] == ["'=1+1", "-1.5", "-2"]


def test_writing_refusals(tmp_path):
    with pytest.raises(InputError, match=r"\.csv"):
        check_output_name("rows.XLSX")
    with pytest.raises(InputError, match="Cannot write"):
        write_table(pd.DataFrame({"x": [1]}), tmp_path / "absent" / "t.csv")


def test_a_table_without_rows_keeps_its_header(tmp_path):
    write_table(pd.DataFrame({"x": [], "y": []}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text("utf-8-sig") == "x,y\n"


def test_ctrl_c_in_a_long_native_call_is_a_keyboard_interrupt():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            interruptibly(lambda: threading.Event().wait(5))
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
