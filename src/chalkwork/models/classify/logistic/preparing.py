"""The user's table as blocks of centred rows, coded alike in every part."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from chalkwork.engine.chunks import complete_rows, even_bounds, refuse_faint, rows_per_chunk
from chalkwork.engine.lanes import empty, padded
from chalkwork.engine.parallel import Sums, map_reduce, parallel_map
from chalkwork.engine.parts import Parts, Rows
from chalkwork.errors import LimitError
from chalkwork.io.arrays import Matrix, as_matrix, default_names
from chalkwork.io.columns import Column, as_columns
from chalkwork.io.labels import label_array, sorted_labels
from chalkwork.language import _
from chalkwork.models.classify.base import MOST_CLASSES, as_classes, class_codes
from chalkwork.models.classify.logistic.likelihood import Block
from chalkwork.models.outside import part_weights
from chalkwork.models.supervised import refuse_one_class
from chalkwork.stats.linear.design import MOST_COLUMNS, Design, Survey, Variable

Predictors = np.ndarray | list[Column]  # an array if they are all numbers, as that is the quicker


class Table(NamedTuple):
    """The rows of a part that count."""

    predictors: Predictors
    names: list[str] | None
    classes: Column
    weights: np.ndarray | None
    dropped: int


class Prepared(NamedTuple):
    blocks: Parts[list[Block]]
    design: Design
    names: list[str] | None
    classes: np.ndarray
    counts: np.ndarray  # each class's weight
    used: int
    dropped: int
    centre: np.ndarray  # of each column of the design bar the intercept
    sds: np.ndarray  # of each column
    spans: np.ndarray  # which no centred value exceeds


def read_predictors(X: Any) -> tuple[Predictors, list[str] | None]:
    if type(X) is dict and X:
        return as_columns(X), list(map(str, X))
    if hasattr(X, "columns") or hasattr(X, "to_frame"):
        frame = X.to_frame() if hasattr(X, "to_frame") else X
        if not all(str(kind).lower().startswith(("float", "int", "uint")) for kind in frame.dtypes):
            named = all(isinstance(name, str) and name for name in frame.columns)
            columns = as_columns(X)
            return columns, [column.name for column in columns] if named else None
    elif (
        not isinstance(X, np.ma.MaskedArray)
        and (cells := as_matrix(X, labels=True).cells).dtype.kind not in "fiub"
    ):
        return as_columns(cells), None
    return as_matrix(X)


def whole_rows(predictors: Predictors, names: list[str] | None) -> np.ndarray:
    if isinstance(predictors, list):
        return np.logical_and.reduce(
            [complete_rows(Matrix(c.values[:, None], [c.name])) & ~c.gaps for c in predictors]
        )
    return complete_rows(Matrix(predictors, names))


def coded(predictors: Predictors, design: Design) -> np.ndarray:
    """The design's columns, bar the intercept."""
    if isinstance(predictors, np.ndarray):
        if all(variable.levels is None for variable in design.variables):
            return predictors
        predictors = as_columns(predictors)
    return design.matrix(predictors)[:, 1:]


def _table(rows: Rows, is_all: bool) -> Table:
    predictors, names = read_predictors(rows.X)
    usable = whole_rows(predictors, names)
    classes = as_classes(rows.y if rows.y is None or np.iterable(rows.y) else np.asarray(rows.y), len(usable))
    usable &= ~classes.gaps
    dropped = len(usable) - int(np.count_nonzero(usable))
    if (weights := part_weights(rows.weights, len(usable), is_all)) is not None:
        usable &= weights > 0
    if not usable.all():
        classes, weights = classes.only(usable), None if weights is None else weights[usable]
        predictors = (
            [c.only(usable) for c in predictors] if isinstance(predictors, list) else predictors[usable]
        )
    return Table(predictors, names, classes, weights, dropped)


def _survey(table: Table) -> Sums:
    predictors, count = table.predictors, len(table.classes.values)
    if isinstance(predictors, list):
        variables = Design(Survey.of(predictors).variables).plain.variables
    else:
        variables = tuple(map(Variable, table.names or default_names(predictors.shape[1])))
    return Sums((Survey(count, variables), table.classes.levels, [table.names], count, table.dropped))


def _few_rows(table: Table, design: Design, step: int) -> np.ndarray:
    rows, predictors = slice(None, None, step), table.predictors
    if not len(table.classes.values):
        return np.empty((0, design.width - 1))
    if isinstance(predictors, list):
        return coded([column._replace(values=column.values[rows]) for column in predictors], design)
    return coded(predictors[rows], design)


def _blocks(table: Table, design: Design, classes: np.ndarray, centre: np.ndarray) -> list[Block]:
    if not len(codes := class_codes(table.classes, classes)):
        return []
    cells, weights = coded(table.predictors, design), table.weights
    (n, d), k = cells.shape, len(classes)
    bounds = list(pairwise(even_bounds(0, n, max(rows_per_chunk(d + 3, 2 * k), 2048))))
    height, width = d + 3, padded(-(-n // len(bounds)))
    memory = empty(len(bounds) * height, width)  # In one piece, it gets the system's large pages.

    def one(place: int) -> Block:
        (start, stop), own = bounds[place], memory[place * height : (place + 1) * height]
        size = stop - start
        own[1:-2, :size] = cells[start:stop].T
        own[1:-2, :size] -= centre[:, None]
        own[0], own[-2, :size] = 1, codes[start:stop]
        own[-1, :size] = 1 if weights is None else weights[start:stop]
        own[:, size:] = 0
        return Block(own[:-2], own[-2], own[-1], size)

    return parallel_map(one, range(len(bounds)))


def _moments(blocks: list[Block], k: int) -> Sums:
    def one(block: Block) -> Sums:
        values, codes, weights, _size = block
        squares = np.vecdot(values, values)
        weighted = squares if np.array_equal(weights, values[0]) else np.vecdot(values * weights, values)
        return Sums(
            (np.bincount(codes.astype(np.intp), weights, k), np.dot(values, weights), weighted, squares)
        )

    return map_reduce(one, blocks) if blocks else Sums((0, 0, 0, 0))


def prepare(parts: Parts[Rows]) -> Prepared:
    tables = parts.map(_table, parts.in_memory)
    survey, levels, (names, *_others), used, dropped = tables.sum(_survey)
    refuse_one_class(classes := label_array(sorted_labels(list(set(levels)))), used, dropped)
    design = survey.design()
    k, p = len(classes), design.width
    if (k - 1) * p > MOST_COLUMNS or k > MOST_CLASSES:
        raise LimitError(
            _(
                "There would be {count} coefficients for {k} classes, and the limits are {most} and "
                "{classes}: leave out columns, or merge classes.",
                count=(k - 1) * p,
                k=k,
                most=MOST_COLUMNS,
                classes=MOST_CLASSES,
            )
        )
    # Medians, so that one wild value does not make its column look constant beside the intercept.
    few = np.sort(np.vstack(tables.collect(_few_rows, design, max(used // 64, 1))), axis=0)
    centre = few[(len(few) - 1) // 2].astype(float)
    blocks = tables.map(_blocks, design, classes, centre)
    counts, first, second, squares = blocks.sum(_moments, k)
    variances = np.maximum(second / counts.sum() - (first / counts.sum()) ** 2, 0)
    variances[0] = 0
    refuse_faint(variances[1:], centre + first[1:] / counts.sum(), lambda: design.names[1:])
    return Prepared(
        blocks, design, names, classes, counts, used, dropped, centre, np.sqrt(variances), np.sqrt(squares)
    )
