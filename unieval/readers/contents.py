"""The parts that the files of one folder, ZIP or upload could play."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from unieval.core.errors import InputError
from unieval.core.reading import Role
from unieval.core.words import examples
from unieval.readers import limits, recognise
from unieval.readers.formats import FORMATS, array, table
from unieval.readers.formats.format import Format, Opening, Request
from unieval.readers.formats.table.boxes import IMAGE_LABEL_HEADERS, is_open_images
from unieval.readers.formats.table.part import part_of
from unieval.readers.io.documents import read_nested
from unieval.readers.io.files import Files, base, folder, shared_folder, suffix
from unieval.readers.io.table_files import read_table
from unieval.readers.io.tables import Table
from unieval.readers.options import Options
from unieval.readers.recognise import FileSet
from unieval.readers.side_files.class_names import read_class_names

_SAYS_PREDICTED = re.compile(r"pred|result|output|infer|(?<![a-z])(dets?|detections|runs)(?![a-z])", re.I)
_SAYS_TRUE = re.compile(
    r"truth|true|gold|label|tags|annotation|instances|target|(?<![a-z])gts?(?![a-z])", re.I
)
_SAYS_HIERARCHY = re.compile(r"hierarch|taxonom|tree|groups", re.I)
_SAYS_METADATA = re.compile(r"meta|attribute|condition", re.I)
_SAYS_EMBEDDINGS = re.compile(r"embed|feat", re.I)
_SAYS_CLASSES = re.compile(r"class(es|_?names)|names|categories", re.I)


@dataclass(eq=False)
class Contents:
    """The parts that a bunch of files could play."""

    files: Files
    options: Options = field(default_factory=Options)
    _tables: dict[str, Table] = field(default_factory=dict)

    @cached_property
    def sets(self) -> list[FileSet]:
        return recognise.sort_files(self.files)

    @cached_property
    def pictures(self) -> list[str]:
        return self.files.pictures

    def table(self, one: FileSet) -> Table:
        if one.name not in self._tables:
            self._tables[one.name] = read_table(self.files, one.name)
        return self._tables[one.name]

    @cached_property
    def parts(self) -> dict[FileSet, str]:
        """Each one's part: "scored" or "plain" annotations, "both" sides, a kind of side file, or none."""
        parts = {one: self._part(one) for one in self.sets}
        # Where no header says what a table holds, its name may; and a lone table can only be the truth.
        has_truth = not {"plain", "both"}.isdisjoint(parts.values())
        for one in (one for one, part in parts.items() if part in ("by image", "no key")):
            name = base(one.name)
            is_truth = not has_truth and (_SAYS_TRUE.search(name) or len(self.annotations) == 1)
            is_whole = parts[one] == "by image" and len(self.table(one)) >= len(self.pictures) / 2
            is_labels = is_truth or (_SAYS_PREDICTED.search(name) and parts[one] == "by image")
            parts[one] = "plain" if is_labels else "metadata" if is_whole else ""
        return parts

    def _part(self, one: FileSet) -> str:
        name, is_table = base(one.name), one.kind is table.FORMAT
        if one.kind == "names" or (is_table and _SAYS_CLASSES.match(name)):
            return "classes"
        if one.kind == "nested" or (is_table and _SAYS_HIERARCHY.search(name)):
            return "hierarchy" if _SAYS_HIERARCHY.search(name) or self._is_tree(one) else ""
        if one.kind is array.FORMAT and _SAYS_EMBEDDINGS.search("/".join(one.name.split("/")[-2:])):
            return "embeddings"
        if is_table:
            return self._table_part(one)
        if not isinstance(one.kind, Format) or not one.is_annotations:
            return ""
        openings = (Opening(self.files, name) for name in one.members)
        opening = next((each for each in openings if each.data.strip() and one.kind.recognises(each)), None)
        return "scored" if opening and one.kind.has_scores(opening) else "plain"

    def _is_tree(self, one: FileSet) -> bool:
        try:
            tree = read_nested(self.files, one.name)
        except InputError:
            return False
        for _ in range(limits.NESTING):  # down the first branch, to a list of names
            if (
                not isinstance(tree, dict)
                or not tree
                or not all(isinstance(v, list | dict) for v in tree.values())
            ):
                break
            tree = next(iter(tree.values()))
            if isinstance(tree, list):
                return bool(tree) and all(isinstance(word, str) and word[:1].isalpha() for word in tree)
        return False

    def _table_part(self, one: FileSet) -> str:
        if self._is_image_labels(one):
            return "image_labels"
        part, name = part_of(self.table(one), self.request(one, "truth")), base(one.name)
        if (
            part in ("by image", "scored")
            and _SAYS_METADATA.search(name)
            and not _SAYS_PREDICTED.search(name)
        ):
            return "metadata"
        return part

    def _is_image_labels(self, one: FileSet) -> bool:
        """Open Images' labels of whole images. Without its boxes beside them, they are a classifier's."""
        headers = set(self.table(one).headers) - {"Source"}
        tables = (self.table(other) for other in self.sets if other.kind is table.FORMAT)
        return headers == set(IMAGE_LABEL_HEADERS) and any(map(is_open_images, tables))

    @property
    def image_labels(self) -> Files | None:
        tables = [one for one in self.sets if one.kind is table.FORMAT]
        found = self.playing("image_labels") if len(tables) > 1 else []
        return self.part_of(found[0]) if len(found) == 1 else None

    @property
    def annotations(self) -> list[FileSet]:
        return [one for one in self.sets if one.is_annotations]

    def playing(self, *parts: str) -> list[FileSet]:
        return [one for one, part in self.parts.items() if part in parts]

    def truth(self, is_all_truth: bool = False) -> FileSet | None:
        """The one set of annotations that is the truth, if any. `is_all_truth` if it was given as that."""
        plain = [one for one in self.playing("plain") if not _SAYS_PREDICTED.search(one.name)]
        candidates = plain or self.playing("both")[:1]
        if not candidates:
            return None
        kind = next(format for format in FORMATS if any(one.kind is format for one in candidates))
        alike = [one for one in candidates if one.kind == kind]
        named = [one for one in alike if _SAYS_TRUE.search(one.name)] or alike
        if len(named) > 1 and kind.is_many_files and (is_all_truth or not _repeat_names(named)):
            return merged(named)
        if len(named) > 1:
            raise InputError(
                f"{self.files.name} holds several sets of labels that could be the ground truth: "
                f"{examples((one.name for one in named), 5)}. Give one of them as the truth."
            )
        return named[0]

    def models(self, truth: FileSet | None) -> list[FileSet]:
        """The sets of predictions. Those with no scores are told by their name, or by being a second set."""
        own = set(truth.members if truth else ())
        return [
            one
            for one in self.playing("scored", "both", "plain")
            if self.parts[one] == "both"
            or (one.members[0] not in own and (self.parts[one] == "scored" or _is_model(one, truth)))
        ]

    def names_for(self, one: FileSet, others: list[FileSet]) -> FileSet | None:
        """The file of class names that lies nearest to a set of annotations, and no nearer to the others."""

        def nearness(names: FileSet, to: FileSet) -> int:
            shared, own = shared_folder([names.name, to.members[0]]), folder(names.name)
            return 2 * _depth(shared) - _depth(own)

        files = [one for one in self.sets if one.kind == "names"]
        own = [
            names for names in files if all(nearness(names, one) > nearness(names, other) for other in others)
        ]
        return max(own, key=lambda names: (nearness(names, one), suffix(names.name) != ".txt"), default=None)

    def numbers_its_classes(self, one: FileSet) -> bool:
        """Whether a set's classes can be bare numbers, whose names are in a file beside it."""
        return suffix(one.members[0]) == ".txt"

    def refuse_unsupported(self) -> None:
        """Name the first file that is in a known format that is not read."""
        for one in self.sets:
            if isinstance(one.kind, Format) and not one.kind.is_read:
                one.kind.read(self.request(one, "truth"))

    def request(self, one: FileSet, role: Role) -> Request:
        return Request(
            files=self.files, name=one.name, members=list(one.members), role=role, options=self.options
        )

    def class_lists(self, names: FileSet) -> list[str]:
        """A list of class names, those that repeat it, as classes.txt does data.yaml, and Darknet's count."""
        beside = (name for name in self.files.entries if folder(name) == folder(names.name))
        repeats = [one.name for one in self.sets if self._lists_the_same(one, names)]
        return repeats + [name for name in beside if suffix(name) == ".data"]

    def _lists_the_same(self, one: FileSet, names: FileSet) -> bool:
        try:
            return one.kind == "names" and (
                read_class_names(self.part_of(one)) == read_class_names(self.part_of(names))
            )
        except InputError:
            return False

    def part_of(self, *sets: FileSet | None, more: Iterable[str] = ()) -> Files:
        first = sets[0]
        assert first is not None
        members = [name for one in sets if one for name in one.members]
        return self.files.only([*members, *more], first.name or None)


def _depth(path: str) -> int:
    return path.count("/") + bool(path)


def merged(sets: list[FileSet]) -> FileSet:
    name = shared_folder(one.name + "/" for one in sets)
    return FileSet(sets[0].kind, name, tuple(member for one in sets for member in one.members))


def _repeat_names(sets: list[FileSet]) -> bool:
    names = [base(member) for one in sets for member in one.members]
    return len(set(names)) < len(names)


def _is_model(one: FileSet, truth: FileSet | None) -> bool:
    if _SAYS_PREDICTED.search(one.name):
        return True
    return truth is not None and one.kind == truth.kind and not _SAYS_TRUE.search(one.name)
