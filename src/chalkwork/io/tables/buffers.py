"""A text file's UTF-8 bytes. They lie in Arrow's own memory, since its threads may outlive Python's."""

import re
from collections.abc import Iterator
from io import BufferedReader, TextIOWrapper
from itertools import islice

import pyarrow as pa

_LINE_END = re.compile(rb"\r\n?|\n|\Z")


def buffer_of(text: str) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    sink.write(text.encode(errors="replace"))
    return sink.getvalue()


def as_one_text(data: pa.Buffer) -> pa.Array:
    return pa.LargeStringArray.from_buffers(1, pa.array([0, len(data)]).buffers()[1], data)


def lines(data: pa.Buffer) -> Iterator[str]:
    return TextIOWrapper(pa.BufferReader(data), "utf-8")


def blocks(data: pa.Buffer) -> Iterator[bytes]:
    """Whole lines, few enough to stay in the cache."""
    with BufferedReader(pa.BufferReader(data)) as file:
        while block := file.read(min(len(data), 1 << 18)):
            yield block + file.readline()


def holds(data: pa.Buffer, *signs: bytes) -> bool:
    return any(sign[-1:] in block and sign in block for block in blocks(data) for sign in signs)


def from_line(data: pa.Buffer, line: int) -> pa.Buffer:
    return data if line == 1 else data[next(islice(_LINE_END.finditer(data), line - 2, None)).end() :]


def without_last_lines_of(data: pa.Buffer, signs: bytes) -> pa.Buffer:
    """Without the closing lines that have nothing but these ``signs``."""
    for start in reversed(range(0, len(data), 4096)):
        if filled := data[start : start + 4096].to_pybytes().rstrip(signs + b"\r\n"):
            return data[: next(_LINE_END.finditer(data, start + len(filled))).start()]
    return data


def last_lines(data: pa.Buffer, count: int, *, empty_too: bool) -> list[str]:
    size = 1024
    while True:
        found = data[max(0, len(data) - size) :].to_pybytes().splitlines()[size < len(data) :]
        found = [line for line in found if line or empty_too]
        if len(found) >= count or size >= len(data):
            return [line.decode() for line in found[-count:]]
        size *= 8
