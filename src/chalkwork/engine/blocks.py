"""Chunks that lie in parts. A block is one part's chunks, which are numbered from its own first row."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from chalkwork.engine.chunks import Chunk
from chalkwork.engine.parallel import map_reduce, parallel_map
from chalkwork.engine.parts import Parts, Whole

R = TypeVar("R")


class Block(NamedTuple):
    chunks: list[Chunk]
    start: int = 0  # how many rows the earlier blocks have


# Chunks in memory, or parts that each have a block's two fields.
Chunks = Sequence[Chunk] | Parts[Any]


def as_blocks(data: Chunks) -> Parts[Any]:
    return data if isinstance(data, Parts) else Whole(Block(list(data)))


def sum_chunks(function: Callable[[Chunk], R], data: Chunks) -> R:
    return as_blocks(data).sum(_block_sum, function)


def _block_sum(block: Block, function: Callable[[Chunk], R]) -> R:
    return map_reduce(function, block.chunks)


def spaced_values(blocks: Parts[Any], most: int) -> np.ndarray:
    """At most ``most`` evenly spaced rows that have weight, as columns. The cuts do not bear on which."""
    stride = blocks.sum(lambda block: block.chunks[-1].stop) // most + 1

    def one(block: Block) -> list[np.ndarray]:
        rows = [slice(-(block.start + chunk.start) % stride, None, stride) for chunk in block.chunks]
        return [c.values[:, own][:, c.weights[own] > 0] for c, own in zip(block.chunks, rows, strict=True)]

    return np.hstack(blocks.sum(one))


def checksums(block: Block) -> list[int]:
    return parallel_map(lambda c: zlib.crc32(c.values.data, zlib.crc32(c.weights.data)), block.chunks)
