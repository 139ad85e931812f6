"""A large JSON list of records that differ only in their values, as columns.

From one value to the next every record has the same text, and in it one comma. So the commas say where each
value lies, and Arrow converts the numbers on all cores, without making a Python object of any.
Whatever does not fit raises ValueError, and is then a parser's job.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import IO, Any

import msgspec
import numpy as np
import pyarrow as pa

from unieval.core.cores import in_order

HEAD_BYTES = 2**17  # the first record has to lie within these
_BLOCK_BYTES = 2**20
_KEY_OR_VALUE = re.compile(rb'"[^"]*"\s*:|"([^"]*)"|(-?\d[\d.eE+-]*)')


def _values(value: Any, path: str = "") -> Iterator[tuple[str, bool]]:
    """Where each value lies, as in "bbox[]" or "segmentation.counts", and whether it is text."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _values(each, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for each in value:
            yield from _values(each, f"{path}[]")
    else:
        yield path, isinstance(value, str)


@dataclass(frozen=True)
class RecordPattern:
    values: list[tuple[str, bool]]
    start: int  # of the first value
    gaps: list[bytes]  # the text after each value; the last leads into the next record

    @classmethod
    def of(cls, head: bytes) -> "RecordPattern":
        found = re.match(rb"\s*\[\s*(\{.*?\})\s*,\s*(?=\{)", head, re.DOTALL)
        if not found:
            raise ValueError("no list of records")
        matches = _KEY_OR_VALUE.finditer(head, 0, found.end(1))
        spans = [each.span(each.lastindex) for each in matches if each.lastindex]
        values = list(_values(msgspec.json.decode(found[1])))
        if len(spans) != len(values) or not spans:
            raise ValueError("not all numbers and text")
        gaps = [head[end:start] for (_, end), (start, _) in pairwise(spans)]
        gaps.append(head[spans[-1][1] : found.end()] + head[found.start(1) : spans[0][0]])
        if any(gap.count(b",") != 1 for gap in gaps):
            raise ValueError("not one comma a value")
        return cls(values, spans[0][0], gaps)

    @property
    def widths(self) -> dict[str, int]:
        """How many values a record has at each path."""
        return {path: len(list(each)) for (path, _), each in groupby(self.values)}

    def columns(self, stream: IO[bytes], size: int, check: Callable[[int], None]) -> dict[str, Any]:
        """By path: a table of numbers, or a list of texts. `check` sees how many records are read so far."""
        paths, most = [path for path, _ in self.values], size // sum(len(gap) + 1 for gap in self.gaps) + 1
        texts: dict[str, list[str]] = {path: [] for path, is_text in self.values if is_text}
        # Rows that are never written to take no memory.
        tables = {path: np.empty((most, width)) for path, width in self.widths.items() if path not in texts}
        count = 0
        for numbers, parts in in_order(self._parse, self._blocks(stream)):
            check(count + len(numbers))
            for path, table in tables.items():
                first = paths.index(path)
                table[count : count + len(numbers)] = numbers[:, first : first + table.shape[1]]
            for whole, part in zip(texts.values(), parts, strict=True):
                whole += part
            count += len(numbers)
        return {path: table[:count] for path, table in tables.items()} | texts

    def _blocks(self, stream: IO[bytes]) -> Iterator[bytes]:
        """Each starts at a record's first value, and ends before another's."""
        stream.read(self.start)
        between, rest = self.gaps[-1], b""
        while block := stream.read(_BLOCK_BYTES):
            cut = block.rfind(between) + len(between)
            if cut >= len(between):
                yield b"".join([rest, memoryview(block)[:cut]])
                rest = block[cut:]
            elif len(rest := rest + block) > 4 * _BLOCK_BYTES:
                raise ValueError("records differ")
        if not rest.rstrip().endswith(b"]"):
            raise ValueError("cut off")
        yield rest.rstrip()[:-1].rstrip() + between[between.index(b",") :]

    def _parse(self, block: bytes) -> tuple[np.ndarray, list[list[str]]]:
        edges = self._edges(block)
        is_text = np.array([is_text for _, is_text in self.values])
        rows = len(edges) // (2 * len(is_text))
        # To Arrow the block is a list of strings, in which the gaps and texts are null.
        is_number = np.tile(np.column_stack([~is_text, np.zeros_like(is_text)]).ravel(), rows)
        buffers = map(pa.py_buffer, (np.packbits(is_number, bitorder="little"), edges, block))
        parsed = pa.Array.from_buffers(pa.string(), len(is_number), list(buffers)).cast(pa.float64())
        numbers = np.frombuffer(parsed.buffers()[1], float, len(parsed))[::2].reshape(rows, -1)
        if not np.isfinite(numbers).all():
            raise ValueError("not finite")
        spans = edges[:-1].reshape(rows, -1, 2)
        return numbers, [_texts(block, spans[:, at]) for at in np.flatnonzero(is_text)]

    def _edges(self, block: bytes) -> np.ndarray:
        """Where the first value starts, then its gap, the next value, and so on."""
        commas = np.flatnonzero(np.frombuffer(block, np.uint8) == ord(",")).astype(np.int32)
        around = np.array([(-gap.index(b","), len(gap) - gap.index(b",")) for gap in self.gaps], np.int32)
        edges = np.zeros(2 * len(commas) + 1, np.int32)
        edges[1::2] = edges[2::2] = commas
        edges[1:] += np.tile(around.ravel(), len(commas) // len(self.gaps))
        if edges[-1] != len(block) or (edges[1:] <= edges[:-1]).any():
            raise ValueError("records differ")
        for gap, starts in zip(self.gaps, edges[1::2].reshape(-1, len(self.gaps)).T, strict=True):
            everywhere = np.ndarray(len(block) - len(gap) + 1, f"V{len(gap)}", block, strides=1)
            if gap != b"," and everywhere[starts].tobytes() != gap * len(starts):
                raise ValueError("records differ")
        return edges


def _texts(block: bytes, spans: np.ndarray) -> list[str]:
    texts = b'","'.join([block[start:end] for start, end in zip(*spans.T.tolist(), strict=True)])
    return msgspec.json.decode(b'["%b"]' % texts)
