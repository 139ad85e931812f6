"""A JSON document that can be edited in place. Whatever is not touched stays the text that it was."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from unieval.export.editing.text import Encoding, line_end

_SPACE = re.compile(r"\s*")
_KEY = re.compile(r'"(?:[^"\\]|\\.)*"\s*:\s*')
# Only the end of each value is wanted, so objects are dropped as they are parsed.
_SKIPPER = json.JSONDecoder(object_pairs_hook=lambda pairs: None)


@dataclass(frozen=True)
class _Style:
    indent: str | None
    line_end: str
    colon: str
    is_ascii: bool

    @classmethod
    def of(cls, text: str) -> "_Style":
        indent = re.search(r"[\r\n]([ \t]+)\S", text[:10_000])
        colon = re.search(r'"(: ?)', text)
        return cls(indent[1] if indent else None, line_end(text), colon[1] if colon else ": ", text.isascii())

    @property
    def space(self) -> str:
        return self.colon[1:]

    def written(self, value: Any, margin: str | None) -> str:
        """On one line, or on several that begin with `margin`."""
        indent = None if margin is None else self.indent
        separators = "," + self.space * (indent is None), self.colon
        text = json.dumps(value, ensure_ascii=self.is_ascii, indent=indent, separators=separators)
        return text.replace("\n", self.line_end + (margin or ""))


@dataclass
class _Member:
    before: str  # white space
    key: str  # as written, with its colon; empty in a list
    node: "Json"
    after: str = ""  # white space before the comma


class Json:
    """One value. A list or an object is only split into its members when they are asked for."""

    def __init__(self, text: str, style: _Style | None = None, margin: str = "") -> None:
        self._text, self._style, self._margin = text, style or _Style.of(text), margin
        self._opening_space = self._closing_space = ""

    @cached_property
    def _members(self) -> list[_Member]:
        text, at, members = self._text, 1, []
        while text[(start := _after_space(text, at))] not in "]}":
            key = _KEY.match(text, start) if text[0] == "{" else None
            value_start = key.end() if key else start
            value_end = _SKIPPER.raw_decode(text, value_start)[1]
            before, end = text[at:start], _after_space(text, value_end)
            node = Json(text[value_start:value_end], self._style, self._margin_after(before))
            members.append(_Member(before, text[start:value_start], node, text[value_end:end]))
            at = end + (text[end] == ",")
        if members:
            self._opening_space = members[0].before
            self._closing_space, members[-1].after = members[-1].after, ""
        return members

    def _margin_after(self, space: str) -> str:
        return re.split(r"[\r\n]", space)[-1] if _has_lines(space) else self._margin

    @property
    def value(self) -> Any:
        return json.loads(str(self))

    @property
    def is_list(self) -> bool:
        return self._text.startswith("[")

    def __iter__(self) -> Iterator["Json"]:
        return iter([member.node for member in self._members])

    def get(self, key: str) -> "Json | None":
        named = (each.node for each in self._members[::-1] if json.loads(each.key.rstrip()[:-1]) == key)
        return next(named, None)

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def __getitem__(self, key: str) -> "Json":
        if (node := self.get(key)) is None:
            raise KeyError(key)
        return node

    def __setitem__(self, key: str, value: Any) -> None:
        if (node := self.get(key)) is None:
            self._add(self._style.written(key, None) + self._style.colon, value)
        elif node.value != value:
            node._text = self._style.written(value, node._margin if _has_lines(node._text) else None)
            vars(node).pop("_members", None)

    def append(self, value: Any) -> "Json":
        return self._add("", value)

    def _add(self, key: str, value: Any) -> "Json":
        members, style = self._members, self._style
        if not members and style.indent:
            self._closing_space = style.line_end + self._margin
            self._opening_space = self._closing_space + style.indent
        before = members[-1].before if len(members) > 1 else self._opening_space or style.space
        is_spread = _has_lines(before) and (bool(key) or not members or _has_lines(members[-1].node._text))
        margin = self._margin_after(before)
        node = Json(style.written(value, margin if is_spread else None), style, margin)
        members.append(_Member(before, key, node))
        return node

    def remove(self, *nodes: "Json | None") -> None:
        gone = set(map(id, nodes))
        self._members[:] = [member for member in self._members if id(member.node) not in gone]

    def __str__(self) -> str:
        if "_members" not in vars(self):
            return self._text
        inside = ",".join(
            f"{each.before if at else self._opening_space}{each.key}{each.node}{each.after}"
            for at, each in enumerate(self._members)
        )
        return self._text[0] + (inside and inside + self._closing_space) + self._text[-1]


class JsonFile:
    def __init__(self, data: bytes) -> None:
        self._encoding = Encoding.of(data)
        text = self._encoding.decode(data)
        self._before, self._after = text[: _after_space(text, 0)], text[len(text.rstrip()) :]
        self.root = Json(text.strip())

    def to_bytes(self) -> bytes:
        return self._encoding.encode(f"{self._before}{self.root}{self._after}")


def _after_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _has_lines(text: str) -> bool:
    return "\n" in text or "\r" in text
