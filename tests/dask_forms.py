"""Data in memory as Dask's collections, in uneven partitions of which one is empty."""

import dask.array as da
import dask.bag as db
import dask.dataframe as dd
from dask import delayed


def cuts(count):
    ends = [count // 3, count // 3, count // 3 + 1, count - count // 5, count]
    return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]


def as_array(values):
    return da.from_array(
        values, chunks=(tuple(cut.stop - cut.start for cut in cuts(len(values))), *values.shape[1:])
    )


def as_frame(frame):
    return dd.from_map(frame.iloc.__getitem__, cuts(len(frame)), meta=frame.iloc[:0])


def as_bag(items):
    return db.from_delayed([delayed(items[cut], traverse=False) for cut in cuts(len(items))])
