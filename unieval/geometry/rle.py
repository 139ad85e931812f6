"""Checks, measures and intersects compressed run-length masks, many at a time.

pycocotools' C code trusts its input, so no mask reaches it before it has passed here.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from unieval.core.cores import on_all_cores

_BATCH_BYTES = 2**19  # small enough for its runs to stay in the processor's cache
_MORE, _SIGN, _BITS = 32, 16, 31  # a character holds five bits of a number, and whether more follow
_MOST_CHARACTERS = 6  # 30 bits, so that a sum cannot leap over the negative half of 32 bits unseen
_LONGEST_RUN = 2**29


@dataclass(frozen=True)
class MaskExtents:
    valid: np.ndarray  # the runs are well formed, and cover the image exactly
    box: np.ndarray
    area: np.ndarray


def measure(counts: list[bytes], height: np.ndarray, width: np.ndarray) -> MaskExtents:
    """Where a mask is not valid, the boxes and areas mean nothing."""
    result = MaskExtents(np.zeros(len(counts), bool), np.zeros((len(counts), 4)), np.zeros(len(counts)))

    def measure_batch(part: slice) -> None:
        numbers = _numbers(counts[part])
        if numbers is None:
            result.valid[part] = [_numbers([text]) is not None for text in counts[part]]
        else:
            measures = _measure(*_runs(*numbers), height[part].astype(np.int32), width[part].astype(np.int32))
            result.valid[part], result.box[part], result.area[part] = measures

    _in_batches(measure_batch, _lengths(counts))
    return result


def shared_pixels(counts: list[bytes], others: list[bytes], other: np.ndarray) -> np.ndarray:
    """How many pixels each valid mask shares with `others[other]`. `other` must rise in steps of 0 or 1.

    Laid end to end, the others give one broken line: the pixels filled up to each position. A fill shares
    that line's rise from its start to its stop, and whole numbers on slopes of 0 and 1 interpolate exactly.
    """
    shared = np.zeros(len(counts))

    def intersect_batch(part: slice) -> None:
        lowest, highest = other[part][[0, -1]]
        edges, fill, _ = _laid_out(others[lowest : highest + 1], np.arange(highest + 1 - lowest))
        filled, so_far = np.empty(len(edges)), np.cumsum(fill, dtype=np.int64)
        filled[0::2], filled[1::2] = so_far - fill, so_far
        probes, _, first = _laid_out(counts[part], other[part] - lowest)
        reached = np.interp(probes, edges, filled)
        shared[part] = np.add.reduceat(reached[1::2] - reached[0::2], first)

    _in_batches(
        intersect_batch, _lengths(counts) + _lengths(others)[other] * (np.diff(other, prepend=-1) > 0)
    )
    return shared


def run_ends(counts: bytes) -> np.ndarray:
    """Where each gap and each fill of one valid mask ends, counting pixels down the columns."""
    return _laid_out([counts], np.zeros(1, int))[0]


def _laid_out(counts: list[bytes], place: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each fill's start and stop in turn, with masks moved to places from 0; the fills; each mask's first."""
    numbers = _numbers(counts)
    assert numbers is not None
    gap, fill, first = _runs(*numbers)
    steps = np.add(gap, fill, dtype=np.int64)
    steps[first[1:]] += np.diff(place) * _LONGEST_RUN - np.add.reduceat(steps, first)[:-1]
    edges = np.empty(2 * len(fill))
    edges[1::2] = np.cumsum(steps, out=steps)
    np.subtract(edges[1::2], fill, out=edges[0::2])
    return edges, fill, first


def _lengths(counts: list[bytes]) -> np.ndarray:
    return np.fromiter(map(len, counts), np.int64, len(counts))


def _in_batches(work: Callable[[slice], None], sizes: np.ndarray) -> None:
    starts = np.flatnonzero(np.diff(np.cumsum(sizes) // _BATCH_BYTES, prepend=-1)).tolist()
    on_all_cores(work, map(slice, starts, [*starts[1:], len(sizes)]))


def _numbers(counts: list[bytes]) -> tuple[np.ndarray, np.ndarray] | None:
    """The numbers in all the strings, and how many each holds. None if any string is malformed.

    A string that holds an odd count gets a 0 after it, so that all numbers form pairs.
    """
    characters = np.frombuffer(b"0".join([*counts, b""]), np.uint8) - np.uint8(48)
    lengths = _lengths(counts)
    zeros = np.cumsum(lengths + 1) - 1
    if not lengths.all() or characters.max() > 63 or characters[zeros - 1].max() >= _MORE:
        return None
    is_inner = characters >= _MORE
    inner = np.flatnonzero(is_inner)
    inner_count = np.diff(np.searchsorted(inner, zeros), prepend=0)
    count, is_kept = lengths - inner_count, ~is_inner
    is_kept[zeros] = is_odd = count % 2 == 1
    values = ((characters[is_kept] ^ _SIGN).view(np.int8) - _SIGN).astype(np.int32)

    # Most numbers are one character. The others gain their lower bits, the highest first.
    owner = inner - np.arange(len(inner)) - np.repeat(np.cumsum(~is_odd) - ~is_odd, inner_count)
    waiting = np.flatnonzero(~is_inner[inner + 1])
    for _ in range(_MOST_CHARACTERS - 1):
        number, character = owner[waiting], inner[waiting]
        values[number] = values[number] * 32 + (characters[character] & _BITS)
        waiting = waiting[is_inner[character - 1]] - 1
        if not len(waiting):
            return values, count
    return None


def _running_total(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Cumulative sums that begin again at each start. Overwrites `values`."""
    values[starts[1:]] -= np.add.reduceat(values, starts, dtype=np.int32)[:-1]
    return np.cumsum(values, dtype=np.int32, out=values)


def _runs(values: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each gap and the fill after it, and each mask's first pair. A last gap gets an empty fill."""
    ends_on_gap = count % 2 == 1
    pairs = (count + 1) // 2
    last = np.cumsum(pairs) - 1
    first = last - pairs + 1

    # From the fourth on, a number is the difference to the run two places before.
    gap, fill = values[0::2].copy(), values[1::2].copy()
    leading_gap, gap[first] = gap[first], 0
    gap, fill = _running_total(gap, first), _running_total(fill, first)
    gap[first], fill[last[ends_on_gap]] = leading_gap, 0
    return gap, fill, first


def _measure(
    gap: np.ndarray,
    fill: np.ndarray,
    first: np.ndarray,
    height: np.ndarray,
    width: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    pairs, stop = np.diff(first, append=len(fill)), _running_total(gap + fill, first)
    # Read as unsigned, a negative or overflowed number is too large.
    is_in_range = np.maximum.reduceat((gap | fill | stop).view(np.uint32), first) < _LONGEST_RUN
    valid = is_in_range & (stop[first + pairs - 1] == height * width)

    # Pixels go down each column in turn. A fill that runs into the next column spans the whole height.
    # numpy divides by one number ten times quicker than by many.
    column_height = height[0] if (height == height[0]).all() else np.repeat(height, pairs)
    start, empty = stop - fill, np.flatnonzero(fill == 0)
    top = start - start // column_height * column_height
    bottom = top + fill
    top[empty], start[empty], bottom[empty], stop[empty] = _LONGEST_RUN, _LONGEST_RUN, 0, 0
    top, bottom = np.minimum.reduceat(top, first), np.maximum.reduceat(bottom, first)
    top, bottom = np.where(bottom > height, 0, top), np.minimum(bottom, height)
    left, right = np.minimum.reduceat(start, first) // height, -(-np.maximum.reduceat(stop, first) // height)
    area = np.add.reduceat(fill, first, dtype=np.int32)
    return valid, np.column_stack([left, top, right - left, bottom - top]) * (area > 0)[:, None], area
