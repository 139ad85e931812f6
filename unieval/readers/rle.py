"""Checks and measures compressed run-length masks, many at a time.

pycocotools' C code trusts its input, so no mask reaches it before it has passed here.
"""

from dataclasses import dataclass

import numpy as np

_BATCH = 256  # masks at a time, whose runs stay in the processor's cache
_MORE, _SIGN, _BITS = 32, 16, 31  # a character holds five bits of a number, and whether more follow
_MOST_CHARACTERS = 7


@dataclass(frozen=True)
class Measures:
    valid: np.ndarray  # the runs are well formed, and cover the image exactly
    box: np.ndarray
    area: np.ndarray


def measure(counts: list[bytes], height: np.ndarray, width: np.ndarray) -> Measures:
    result = Measures(np.zeros(len(counts), bool), np.zeros((len(counts), 4)), np.zeros(len(counts)))
    for start in range(0, len(counts), _BATCH):
        part = slice(start, start + _BATCH)
        numbers = _numbers(counts[part])
        if numbers is None:
            result.valid[part] = [_numbers([text]) is not None for text in counts[part]]
        else:
            result.valid[part], result.box[part], result.area[part] = _measure(
                *numbers, height[part], width[part]
            )
    return result


def _numbers(counts: list[bytes]) -> tuple[np.ndarray, np.ndarray] | None:
    """The numbers in all the strings, and how many each holds. None if any string is malformed."""
    lengths = np.fromiter(map(len, counts), np.int64, len(counts))
    characters = np.frombuffer(b"".join(counts), np.uint8) - np.uint8(48)
    string_ends = np.cumsum(lengths)
    if not lengths.all() or characters.max() > 63 or characters[string_ends - 1].max() >= _MORE:
        return None
    is_last = characters < _MORE
    values = ((characters[is_last] ^ _SIGN).view(np.int8) - _SIGN).astype(np.int64)

    # Most numbers are one character. The others gain their lower bits, the highest first.
    inner = np.flatnonzero(~is_last)
    owner = inner - np.arange(len(inner))
    waiting = np.flatnonzero(is_last[inner + 1])
    for _ in range(_MOST_CHARACTERS - 1):
        values[owner[waiting]] = values[owner[waiting]] * 32 + (characters[inner[waiting]] & _BITS)
        waiting = waiting[~is_last[inner[waiting] - 1]] - 1
        if not len(waiting):
            return values, np.diff(string_ends - np.searchsorted(inner, string_ends), prepend=0)
    return None


def _running_total(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Cumulative sums that begin again at each start. Overwrites `values`."""
    values[starts[1:]] -= np.add.reduceat(values, starts)[:-1]
    return np.cumsum(values, out=values)


def _measure(
    values: np.ndarray, count: np.ndarray, height: np.ndarray, width: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    # Runs alternate: gap, fill, gap ... A mask that ends on a gap gets an empty fill, so all form pairs.
    ends_on_gap = count % 2 == 1
    values = np.insert(values, np.cumsum(count)[ends_on_gap], 0)
    pairs = (count + 1) // 2
    last = np.cumsum(pairs) - 1
    first = last - pairs + 1

    # From the fourth on, a number is the difference to the run two places before.
    gap, fill = values[0::2].copy(), values[1::2].copy()
    leading_gap, gap[first] = gap[first], 0
    gap, fill = _running_total(gap, first), _running_total(fill, first)
    gap[first], fill[last[ends_on_gap]] = leading_gap, 0
    stop = _running_total(gap + fill, first)
    valid = (np.minimum.reduceat(gap | fill, first) >= 0) & (stop[last] == height * width)

    # Pixels go down each column in turn. A fill that runs into the next column spans the whole height.
    column_height = np.repeat(height, pairs)
    column, top = np.divmod(stop - fill, column_height)
    bottom, empty = top + fill, np.flatnonzero(fill == 0)
    top[empty], column[empty], bottom[empty], stop[empty] = column_height[empty], width.max(), 0, 0
    top, bottom = np.minimum.reduceat(top, first), np.maximum.reduceat(bottom, first)
    top, bottom = np.where(bottom > height, 0, top), np.minimum(bottom, height)
    left, right = np.minimum.reduceat(column, first), -(-np.maximum.reduceat(stop, first) // height)
    area = np.add.reduceat(fill, first)
    return valid, np.column_stack([left, top, right - left, bottom - top]) * (area > 0)[:, None], area
