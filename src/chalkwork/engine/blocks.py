"""Chunks that lie in parts. A block is one part's chunks, which are numbered from its own first row."""

import zlib
from collections.abc import Callable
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
Chunks = list[Chunk] | Parts[Any]


def as_blocks(data: Chunks) -> Parts[Any]:
    return Whole(Block(data)) if isinstance(data, list) else data


def sum_chunks(function: Callable[[Chunk], R], data: Chunks) -> R:
    if isinstance(data, list):
        return map_reduce(function, data)
    # Spelt out for data in memory, since on small data each call counts.
    return map_reduce(function, data.part.chunks) if type(data) is Whole else data.sum(_block_sum, function)


def _block_sum(block: Block, function: Callable[[Chunk], R]) -> R:
    return map_reduce(function, block.chunks)


def spaced_values(blocks: Parts[Any], most: int) -> np.ndarray:
    """At most ``most`` evenly spaced rows that have weight, as columns. The cuts do not bear on which."""
    stride = blocks.sum(lambda block: block.chunks[-1].stop) // most + 1

    def one(block: Block) -> list[np.ndarray]:
        rows = ((c, slice(-(block.start + c.start) % stride, None, stride)) for c in block.chunks)
        return [chunk.values[:, own].compress(chunk.weights[own] > 0, axis=1) for chunk, own in rows]

    return np.concatenate(blocks.sum(one), axis=1)


def checksums(block: Block) -> list[int]:
    return parallel_map(lambda c: zlib.crc32(c.values.data, zlib.crc32(c.weights.data)), block.chunks)
