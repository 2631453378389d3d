"""How large a table may be."""

from chalkwork.errors import LimitError
from chalkwork.language import _

MAX_BYTES = 2_000_000_000
MAX_CELLS = 200_000_000
MAX_COLUMNS = 20_000


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise LimitError(
            _(
                "The file holds more than the limit of {limit} bytes (unpacked, for a workbook): "
                "save fewer rows or columns.",
                limit=f"{MAX_BYTES:,}",
            )
        )


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise LimitError(
            _(
                "The table has {columns} columns and the limit is {limit}: save fewer columns.",
                columns=f"{columns:,}",
                limit=f"{MAX_COLUMNS:,}",
            )
        )
    if rows * columns > MAX_CELLS:
        raise LimitError(
            _(
                "The table spans {cells} cells and the limit is {limit}: save fewer rows or columns.",
                cells=f"{rows * columns:,}",
                limit=f"{MAX_CELLS:,}",
            )
        )
