"""What a format provides, and what it is given."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from unieval.core.reading import Role, TableReading
from unieval.readers.io.files import Files, base, below_shared_folder, folder, suffix
from unieval.readers.options import Options
from unieval.readers.raw import RawAnnotations

_OPENING_BYTES = 2**14
_SMALL_JSON_BYTES = 2**20
_JSON_START = re.compile(r'\{\s*["}]|\[\s*[\[{"\]]')


@dataclass(frozen=True)
class Opening:
    """How a file begins, which is enough to tell its format."""

    files: Files
    name: str
    is_alone: bool = False  # the user pointed at this very file, so it must be annotations of some kind

    @property
    def ending(self) -> str:
        return suffix(self.name)

    @cached_property
    def data(self) -> bytes:
        return self.files.head(self.name, _OPENING_BYTES)

    @cached_property
    def text(self) -> str:
        """Empty for a binary file."""
        text = self.data.decode(json.detect_encoding(self.data), errors="replace").lstrip()
        return "" if "\0" in text[:1000] else text

    @cached_property
    def lines(self) -> list[str]:
        """The first whole lines of a .txt file."""
        lines = self.text.splitlines()[: -1 if len(self.data) == _OPENING_BYTES else None][:50]
        return [line.strip() for line in lines if line.strip()] if self.ending == ".txt" else []

    @cached_property
    def json(self) -> str:
        """The text, if it is JSON."""
        is_named = self.ending in (".json", ".jsonl", ".ndjson") and self.text[:1] in ("{", "[")
        return self.text if is_named or _JSON_START.match(self.text) else ""

    @property
    def xml(self) -> str:
        """The text, if it is XML."""
        return self.text if self.ending not in (".csv", ".tsv") and re.match(r"<[?!a]", self.text) else ""

    def has_fields(self, *names: str) -> bool:
        return all(re.search(rf'"{name}"\s*:', self.json) for name in names)

    @cached_property
    def top_keys(self) -> set[str] | None:
        """The keys of a small JSON object; None for anything else."""
        if not self.json.startswith("{") or self.files.size(self.name) > _SMALL_JSON_BYTES:
            return None
        try:
            return set(msgspec.json.decode(self.files.text(self.name), type=dict[str, msgspec.Raw]))
        except (ValueError, RecursionError):
            return None

    def is_beside(self, name: str) -> bool:
        return f"{folder(self.name)}/{name}".lstrip("/") in self.files.entries


@dataclass(frozen=True, kw_only=True)
class Request:
    """The files to read as the truth, or as one model's predictions."""

    files: Files = field(default_factory=lambda: Files("", {}))
    name: str = ""  # the file, or the folder of many
    members: list[str] = field(default_factory=list)
    role: Role
    options: Options
    truth: RawAnnotations | None = None  # for predictions: whose classes and images they may name
    names_file: str | None = None  # the file of class names that lies nearest
    is_only_input: bool = False  # one table must hold both sides
    expects_boxes: bool = False  # the other side has some
    tables: list[TableReading] = field(default_factory=list)  # a table's reader adds how it was read

    @property
    def title(self) -> str:
        return self.files.title(self.name) if self.name in self.files.entries else self.files.name

    @property
    def true_classes(self) -> list[str]:
        return self.truth.written_classes if self.truth is not None else []

    @property
    def folder_name(self) -> str:
        return base(self.name or self.files.name)

    @property
    def image_names(self) -> list[str]:
        """Where each image has a .txt file."""
        return [name[:-4] for name in below_shared_folder(self.members)]


@dataclass(frozen=True, kw_only=True)
class Format:
    name: str
    recognises: Callable[[Opening], bool]
    read: Callable[[Request], RawAnnotations]
    has_scores: Callable[[Opening], bool] = lambda opening: False
    is_many_files: bool = False  # such as a file an image
    is_read: bool = True  # otherwise `read` only says what it is, and what to export instead
