"""Rows that sum up a table or comment on it, and would be misread as data."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.tables.grid import Grid, Row
from chalkwork.io.tables.spelling import Cell, fold, kind_of
from chalkwork.language import _

TOTAL = re.compile(
    r"(grand |sub-? ?)?totals?( \(.*\))?|sum|summe|gesamt|[合总共小] ?计|总[和分额]|汇总|[合總]計"
)
MEAN = re.compile(r"mean|average|avg|平均[值分数]?|均[值分]")
STATISTIC = re.compile(
    rf"{MEAN.pattern}|median|min(imum)?|max(imum)?|count|n|s\.?[de]\.?|sem|std?\.? ?(dev\.?)?|var(iance)?"
    r"|standard (deviation|error)|标准[差误]|方差|中位数|最[大小高低][值分]?"
)
NOTE = re.compile(r"(sources?|notes?|注|备注|(数据|资料)?来源) ?:.*|[*#©].* .*|(\S+ ){4}.*")


def refuse_labelled_totals(
    grid: Grid, last: Sequence[Row], as_text: Collection[int], wordy: Sequence[int]
) -> None:
    """Refuse a row called "Total" or the like, unless that is a level that the column repeats.

    ``wordy`` are those of the first three columns that may hold a word.
    """
    tail = [(row, _label(cells, as_text)) for row, cells in enumerate(last, -len(last))]
    closes = any(
        label and any(form.fullmatch(label[1]) for form in (TOTAL, STATISTIC, NOTE)) for _row, label in tail
    )
    if not closes and not TOTAL.search(fold(" ".join({str(row[at]) for at in wordy for row in grid.head}))):
        return
    head = [(row, _label(cells, as_text)) for row, cells in enumerate(grid.head)]
    seen = Counter(label for _row, label in head)
    has_numbers = any(kind_of(cell) == "number" for cells in grid.head[:20] for cell in cells)
    # One "SD" or "Max" may be a state or a name, but not two such rows at the end.
    closing = [row for row, label in tail if label and seen[label] <= 1 and STATISTIC.fullmatch(label[1])]
    summary = closing if closing[-2:] == [-2, -1] and tail[-1][1] != tail[-2][1] else []
    for row, label in head + tail if has_numbers else []:
        if label is None:
            continue
        column, text = label
        cells = (grid.head if row >= 0 else last)[row]
        total = TOTAL.fullmatch(text) and (seen[label] <= 1 or text.startswith(("sub", "小")))
        alone = len(cells) > 1 and sum(kind_of(cell) != "empty" for cell in cells) == 1
        if total or row in summary or (row < 0 and alone and NOTE.fullmatch(text)):
            raise InputError(
                _(
                    "“{text}” ({place}, column “{name}”) marks a row of totals or a note: "
                    "delete the row, or name the column in --text if it is data.",
                    text=" ".join(str(cells[column]).split())[:40],
                    place=grid.place(row),
                    name=grid.names[column],
                )
            )


@np.errstate(all="ignore")
def refuse_summed_row(
    grid: Grid, row: Row, columns: Iterable[tuple[str, object]], as_text: Collection[int]
) -> None:
    """Refuse a last row whose numbers are the sums, or the labelled means, of those above."""
    label = _label(row, as_text)
    averaged = label is not None and MEAN.fullmatch(label[1]) is not None
    matches, terms = [], 0
    for name, values in columns:
        if isinstance(values, np.ndarray) and values.dtype.kind in "if" and len(values) > 2:
            last, above = float(values[-1]), values[:-1]
            total = float(above.sum(dtype=float))
            if math.isnan(total):
                above = above[~np.isnan(above)]
                total = float(above.sum())
            if not math.isfinite(last) or not last or not len(above):
                continue
            wanted, tolerance = (total / len(above), 5e-3) if averaged else (total, 1e-9)
            miss = abs(last - wanted)
            if miss <= tolerance * abs(last) or _is_rounding(miss, last, above, averaged):
                matches.append(name)
                # 1, 2, 3 is no total: a sum counts only if it has too many terms to be chance.
                if abs(last) > 2 * np.median(np.abs(above)):
                    terms += int(np.count_nonzero(above)) - 1
    if matches and (averaged or terms >= (2 if "empty" in map(kind_of, row) else 7)):
        raise InputError(
            _(
                "The last row ({place}) holds the total or mean of column “{name}”: delete the row.",
                place=grid.place(-1),
                name=matches[0],
            )
        )


def _is_rounding(miss: float, last: float, above: np.ndarray, averaged: bool) -> bool:
    """Whether the printed digits explain the miss. A sum must also dwarf its terms, as data seldom does."""
    if averaged:
        return miss <= min(0.05 * abs(last), _last_digit(np.array([last])) / 2)
    if miss > 0.01 * abs(last) or abs(last) < 2.5 * np.abs(above).max():
        return False
    return miss <= (len(above) * _last_digit(above[:200]) + _last_digit(np.array([last]))) / 2


def _last_digit(values: np.ndarray) -> float:
    return next((10.0**-places for places in range(9) if (values.round(places) == values).all()), 0.0)


def _label(cells: Sequence[Cell], as_text: Collection[int]) -> tuple[int, str] | None:
    """The first word among a row's first cells, and its column."""
    for column, cell in enumerate(cells[:3]):
        if kind_of(cell) == "word":
            return None if column in as_text else (column, fold(str(cell)).rstrip(": "))
    return None
