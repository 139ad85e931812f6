"""Work on each row of long arrays, done in batches that stay in the processor's cache."""

from collections.abc import Callable

import numpy as np

from unieval.core.cores import on_all_cores

_BATCH_BYTES = 2**19


def by_rows(work: Callable[..., np.ndarray], *columns: np.ndarray) -> np.ndarray:
    """`work(*columns)`, several times quicker, since no step in it needs fresh memory."""
    step = _BATCH_BYTES // max(columns[0][:1].nbytes, 1) + 1
    first = work(*(each[:step] for each in columns))
    result = np.empty((len(columns[0]), *first.shape[1:]), first.dtype)
    result[:step] = first

    def fill(start: int) -> None:
        result[start : start + step] = work(*(each[start : start + step] for each in columns))

    on_all_cores(fill, range(step, len(result), step))
    return result


def rows_last(values: np.ndarray) -> np.ndarray:
    """Transposed in memory. numpy is ten times slower along an axis as short as a shape's corners."""
    return np.ascontiguousarray(values.T)
