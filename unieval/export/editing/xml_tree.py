"""An XML document that can be edited in place, once a reader has found it well formed.

lxml would write quotes, empty elements, line ends and the declaration in its own way.
"""

import html
import re
from collections.abc import Mapping
from xml.sax.saxutils import escape

from unieval.export.editing.text import Encoding, line_end

_MARKUP = re.compile(r"""(<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<(?:[^>"']|"[^"]*"|'[^']*')*>)""", re.S)
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
_TAG = re.compile(r"(?<=<)[^\s/>]*")
_IN_QUOTES = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}


class Element:
    def __init__(self, opening: str, parent: "Element | None") -> None:
        self._opening, self._closing, self._parent = opening, "", parent
        self._content: list[Element | str] = []

    @property
    def tag(self) -> str:
        return _TAG.findall(self._opening)[0]

    def rename(self, tag: str) -> None:
        self._opening = _TAG.sub(tag, self._opening, count=1)
        self._closing = self._closing and f"</{tag}>"

    def children(self, tag: str | None = None) -> list["Element"]:
        return [each for each in self._content if isinstance(each, Element) and tag in (None, each.tag)]

    def find_all(self, path: str) -> list["Element"]:
        """Tags between slashes, where * is any."""
        found = [self]
        for step in path.split("/"):
            found = [child for each in found for child in each.children(None if step == "*" else step)]
        return found

    def find(self, path: str) -> "Element | None":
        return next(iter(self.find_all(path)), None)

    @property
    def text(self) -> str:
        return html.unescape("".join(each for each in self._content if isinstance(each, str))).strip()

    @text.setter
    def text(self, text: str) -> None:
        self._open()
        self._content = [escape(text)]

    def text_of(self, path: str) -> str:
        return found.text if (found := self.find(path)) else ""

    @property
    def attributes(self) -> dict[str, str]:
        return {name: html.unescape(value[1:-1]) for name, value in _ATTRIBUTE.findall(self._opening)}

    def set(self, values: Mapping[str, str | None]) -> None:
        """Change or add attributes. None removes one."""
        left = dict(values)

        def changed(found: re.Match[str]) -> str:
            return _attribute(found[1], left.pop(found[1])) if found[1] in left else found[0]

        opening = _ATTRIBUTE.sub(changed, self._opening)
        end = len(opening.rstrip("/> \t\r\n"))
        self._opening = opening[:end] + "".join(map(_attribute, left, left.values())) + opening[end:]

    def add(self, tag: str, text: str | None = None, after: "Element | None" = None) -> "Element":
        """A new child, by default the last, indented as the document is."""
        self._open()
        new, siblings = Element(f"<{tag}/>", self), self.children()
        if text is not None:
            new.text = text
        if siblings:
            after = after or siblings[-1]
            at = self._content.index(after) + 1
            self._content[at:at] = [after._space_before(), new]
        else:
            own = self._space_before()
            outer = self._parent._space_before() if self._parent else ""
            step = own.lstrip("\r\n").removeprefix(outer.lstrip("\r\n"))
            self._content = [own + step, new, own] if step and own.strip(" \t") else [new]
        return new

    def remove(self) -> None:
        assert self._parent is not None
        content = self._parent._content
        at = content.index(self)
        content[at - bool(self._space_before()) : at + 1] = []

    def _space_before(self) -> str:
        content = self._parent._content if self._parent and self._parent._parent else [self]
        before = content[at - 1] if (at := content.index(self)) else ""
        if not isinstance(before, str) or not before.isspace():
            return ""
        return line_end(before) + re.split(r"[\r\n]", before)[-1] if before.strip(" \t") else before

    def _open(self) -> None:
        if self._opening.endswith("/>"):
            self._opening, self._closing = self._opening[:-2].rstrip() + ">", f"</{self.tag}>"

    def __str__(self) -> str:
        return self._opening + "".join(map(str, self._content)) + self._closing


class XmlFile:
    def __init__(self, data: bytes) -> None:
        self._encoding, self._document = Encoding.of(data), Element("", None)
        inside = [self._document]
        for piece in filter(None, _MARKUP.split(self._encoding.decode(data))):
            if piece.startswith("</"):
                inside.pop()._closing = piece
            elif piece[0] != "<" or piece[1] in "!?":
                inside[-1]._content.append(piece)
            else:
                element = Element(piece, inside[-1])
                inside[-1]._content.append(element)
                inside += [element] * (not piece.endswith("/>"))
        (self.root,) = self._document.children()

    def to_bytes(self) -> bytes:
        return self._encoding.encode(str(self._document))


def _attribute(name: str, value: str | None) -> str:
    return "" if value is None else f' {name}="{escape(value, _IN_QUOTES)}"'
