"""Sorts one folder, ZIP or upload that holds everything into the truth, the models and the rest."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from unieval.model.errors import InputError
from unieval.model.words import examples
from unieval.readers import limits, recognise
from unieval.readers.box_tables import holds_boxes
from unieval.readers.class_names import read_class_names
from unieval.readers.class_tables import has_both_sides, has_only_scores
from unieval.readers.recognise import ANNOTATIONS, FILE_AN_IMAGE, Group
from unieval.readers.side_files import read_nested
from unieval.readers.sources import Files, as_files, base, folder, shared_folder, suffix
from unieval.readers.table_files import read_table
from unieval.readers.tables import Table

_SAYS_PREDICTED = re.compile(r"pred|result|output|infer|(?<![a-z])(dets?|detections|runs)(?![a-z])", re.I)
_SAYS_TRUE = re.compile(r"truth|true|label|annotation|instances|target|(?<![a-z])gts?(?![a-z])", re.I)
_SAYS_HIERARCHY = re.compile(r"hierarch|taxonom|tree|groups", re.I)
_SAYS_METADATA = re.compile(r"meta|attribute|condition", re.I)
_SAYS_EMBEDDINGS = re.compile(r"embed|feat", re.I)
_SAYS_CLASSES = re.compile(r"class(es|_?names)|names|categories", re.I)


@dataclass(frozen=True)
class Bundle:
    truth: Files
    predictions: dict[str, Files]  # by the model's name; the truth itself, if one table holds both sides
    images: Files | None = None
    classes: Files | None = None
    hierarchy: Files | None = None
    metadata: Files | None = None
    embeddings: Files | None = None
    unused: tuple[str, ...] = ()  # files and folders that were given no part

    @property
    def options(self) -> dict[str, Files]:
        """The images and side files, as keywords of `read`."""
        names = ("images", "classes", "hierarchy", "metadata", "embeddings")
        return {name: value for name in names if (value := getattr(self, name))}


@dataclass(eq=False)
class Contents:
    """The parts that a bunch of files could play."""

    files: Files
    columns: Mapping[str, str] = field(default_factory=dict)
    _tables: dict[str, Table] = field(default_factory=dict)

    @cached_property
    def groups(self) -> list[Group]:
        return recognise.sort_files(self.files)

    @cached_property
    def pictures(self) -> list[str]:
        return self.files.pictures

    def table(self, group: Group) -> Table:
        if group.name not in self._tables:
            self._tables[group.name] = replace(read_table(self.files, group.name), chosen=self.columns)
        return self._tables[group.name]

    @cached_property
    def parts(self) -> dict[Group, str]:
        """Each group's part: "scored" or "plain" annotations, "both" sides, a kind of side file, or none."""
        return {group: self._part(group) for group in self.groups}

    def _part(self, group: Group) -> str:
        name = base(group.name)
        if group.kind == "names" or (group.kind == "table" and _SAYS_CLASSES.match(name)):
            return "classes"
        if group.kind == "nested" or (group.kind == "table" and _SAYS_HIERARCHY.search(name)):
            return "hierarchy" if _SAYS_HIERARCHY.search(name) or self._is_tree(group) else ""
        if group.kind == "array" and _SAYS_EMBEDDINGS.search(name):
            return "embeddings"
        if group.kind == "table":
            return self._table_part(group)
        if group.kind not in ANNOTATIONS:
            return ""
        return "scored" if self._has_scores(group) else "plain"

    def _is_tree(self, group: Group) -> bool:
        try:
            tree = read_nested(self.files, group.name)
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

    def _table_part(self, group: Group) -> str:
        table = self.table(group)
        if _SAYS_METADATA.search(base(group.name)) and not any(
            map(table.header, ("label", "class", "prediction"))
        ):
            return "metadata"
        if not holds_boxes(table) and has_both_sides(table):
            return "both"
        score = table.header("score")
        scores = table.maybe_numbers(score) if score else None
        if table.header("prediction") or (scores is not None and ((scores < 1) | (scores > 1)).any()):
            return "scored"
        if table.header("label") or table.header("class"):
            return "plain"
        if not table.header("image"):
            return ""
        if has_only_scores(table):
            return "scored"
        return "metadata" if len(table.frame) >= len(self.pictures) / 2 else ""

    def _has_scores(self, group: Group) -> bool:
        if group.kind in ("results", "ranked"):
            return True
        if group.kind == "coco":
            return re.search(r'"score"\s*:\s*0?\.?0?\.\d', self.files.text(group.name)) is not None
        texts = (recognise.opening(self.files, name) for name in group.members)
        text = next(filter(None, texts), "")
        if group.kind == "array":
            return bool(re.search(r"'descr': '.f.*'shape': \(\d+, \d\d*\)", text[:200]))
        if group.kind == "text":
            numbers = re.findall(rf"(?<=[ \t]){recognise.NUMBER}(?!\S)", text.partition("\n")[0])
            return len(numbers) % 2 == 1 and not (len(numbers) == 5 and numbers[4] in ("0", "1"))
        return bool(re.search(r'<(score|confidence)>|"score"\s*:\s*\d', text))

    def playing(self, *parts: str) -> list[Group]:
        return [group for group, part in self.parts.items() if part in parts]

    def truth(self) -> Group | None:
        """The one set of annotations that is the truth; None if there is none."""
        plain = [group for group in self.playing("plain") if not _SAYS_PREDICTED.search(group.name)]
        candidates = plain or self.playing("both")[:1]
        if not candidates:
            return None
        kind = min((group.kind for group in candidates), key=ANNOTATIONS.index)
        alike = [group for group in candidates if group.kind == kind]
        named = [group for group in alike if _SAYS_TRUE.search(group.name)] or alike
        if len(named) > 1 and kind in FILE_AN_IMAGE and not _repeat_names(named):
            return merged(named)
        if len(named) > 1:
            raise InputError(
                f"{self.files.name} holds several sets of labels that could be the ground truth: "
                f"{examples((group.name for group in named), 5)}. Give one of them as the truth."
            )
        return named[0]

    def models(self, truth: Group | None) -> list[Group]:
        """The sets of predictions. Those with no scores are told by their name, or by being a second set."""
        own = set(truth.members if truth else ())
        return [
            group
            for group in self.playing("scored", "both", "plain")
            if self.parts[group] == "both"
            or (group.members[0] not in own and (self.parts[group] == "scored" or _is_model(group, truth)))
        ]

    def names_for(self, group: Group, others: list[Group]) -> Group | None:
        """The file of class names that lies nearest to a set of annotations, and no nearer to the others."""

        def nearness(names: Group, to: Group) -> int:
            shared, own = shared_folder([names.name, to.members[0]]), folder(names.name)
            return 2 * _depth(shared) - _depth(own)

        files = [group for group in self.groups if group.kind == "names"]
        own = [
            names
            for names in files
            if all(nearness(names, group) > nearness(names, other) for other in others)
        ]
        return max(
            own, key=lambda names: (nearness(names, group), suffix(names.name) != ".txt"), default=None
        )

    def lists_the_same(self, group: Group, names: Group) -> bool:
        """Whether a file repeats a list of class names, as classes.txt often does data.yaml."""
        try:
            return group.kind == "names" and (
                read_class_names(self.part_of(group)) == read_class_names(self.part_of(names))
            )
        except InputError:
            return False

    def part_of(self, *groups: Group | None) -> Files:
        first = groups[0]
        assert first is not None
        members = [name for group in groups if group for name in group.members]
        return self.files.only(members, first.name or None)


def _depth(path: str) -> int:
    return path.count("/") + bool(path)


def merged(groups: list[Group]) -> Group:
    name = shared_folder(group.name + "/" for group in groups)
    return Group(groups[0].kind, name, tuple(member for group in groups for member in group.members))


def _repeat_names(groups: list[Group]) -> bool:
    names = [base(member) for group in groups for member in group.members]
    return len(set(names)) < len(names)


def _is_model(group: Group, truth: Group | None) -> bool:
    if _SAYS_PREDICTED.search(group.name):
        return True
    return truth is not None and group.kind == truth.kind and not _SAYS_TRUE.search(group.name)


def unbundle(source: Any, columns: Mapping[str, str] | None = None) -> Bundle:
    """Tell the truth, each model's predictions, the images and the side files apart, by their content."""
    contents = Contents(as_files(source), columns or {})
    files, truth = contents.files, contents.truth()
    models = contents.models(truth)
    if truth and truth.kind != "array" and any(group.kind != "array" for group in models):
        models = [group for group in models if group.kind != "array" or not contents.playing("plain")[1:]]
    models.sort(key=lambda group: contents.parts[group] == "plain")  # a run opens on its first model
    pictures = files.only(contents.pictures) if contents.pictures else None
    if truth is None and not (pictures and len(set(map(folder, contents.pictures))) > 1):
        raise InputError(
            f"{files.name} holds no ground truth: labels without scores, such as a COCO file, "
            "YOLO or VOC labels, "
            "a table of images and classes, or a folder a class. Add it, or give the two sides separately."
        )
    true_names = contents.names_for(truth, []) if truth and truth.kind == "text" else None
    own_names = {group: contents.names_for(group, [truth]) if truth else None for group in models}
    used = {truth, true_names, *models, *own_names.values()}
    if true_names:
        used |= {group for group in contents.groups if contents.lists_the_same(group, true_names)}
    side_files: dict[str, Any] = {}
    for part in ("classes", "hierarchy", "metadata", "embeddings"):
        found = [group for group in contents.playing(part) if group not in used]
        if len(found) == 1 and not (part == "classes" and true_names):
            side_files[part] = contents.part_of(found[0])
            used.add(found[0])
    true_members = set(truth.members if truth else ())
    return Bundle(
        contents.part_of(truth, true_names) if truth else files.only(contents.pictures),
        {
            name: contents.part_of(group, own_names[group])
            for name, group in _named(models, files.name).items()
        },
        pictures,
        unused=tuple(g.name for g in contents.groups if g not in used and g.members[0] not in true_members),
        **side_files,
    )


def _named(models: list[Group], fallback: str) -> dict[str, Group]:
    """Each model under the shortest end of its path that tells it from the others."""

    def path(group: Group) -> list[str]:
        name = (
            group.name
            if group.kind in FILE_AN_IMAGE
            else group.name.removesuffix("." + group.name.rpartition(".")[2])
        )
        parts = [part for part in name.split("/") if part and part != "labels"]
        is_in_a_run = "runs" in parts[:-2] and parts[-1] == "predictions"  # Ultralytics' name for them all
        return parts[:-1] if is_in_a_run else parts or [fallback]

    for length in range(1, 1 + max((len(path(group)) for group in models), default=0)):
        named = {"/".join(path(group)[-length:]): group for group in models}
        if len(named) == len(models):
            return named
    return {group.name or fallback: group for group in models}
