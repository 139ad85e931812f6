"""What each file holds, told from how it begins."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import msgspec

from unieval.readers.sources import Files, base, folder, is_picture, suffix
from unieval.readers.text_lines import NUMBER

Kind = Literal[
    "coco", "cvat", "voc", "labelme", "text", "table", "array", "results", "ranked",
    "names", "nested", "pickle", "unknown",
]  # fmt: skip

# In the order of preference for the truth, when a folder has it in several formats.
ANNOTATIONS: tuple[Kind, ...] = (
    "coco",
    "cvat",
    "voc",
    "labelme",
    "text",
    "table",
    "array",
    "results",
    "ranked",
)
FILE_AN_IMAGE: tuple[Kind, ...] = ("voc", "labelme", "text", "ranked")

_OPENING_BYTES = 2**14
_SMALL_JSON_BYTES = 2**20
_SAMPLED = 12  # of many files alike in one folder
_NAME_FILES = re.compile(
    r"(.*\.names|_darknet\.labels|_?(classes|labels|names|class_?names|labelmap)\.txt)", re.I
)
_PROSE = re.compile(
    r"(readme|licen[cs]e|source|requirements|notes?|train|val|valid|test|trainval)(\..*)?", re.I
)
_BOX_LINE = re.compile(rf"^.*?\S(?:[ \t]+{NUMBER}){{4}}", re.MULTILINE)
_RANKED_LINE = re.compile(rf"\s*[01]\.\d+ (?!{NUMBER} {NUMBER})\S")
_SPLIT = re.compile(r"(obj_)?(train|val|valid|validation|test)\d*(_data)?", re.IGNORECASE)


@dataclass(frozen=True)
class Group:
    """One file, or the many that together annotate a set of images."""

    kind: Kind
    name: str  # the file, or their folder
    members: tuple[str, ...]


def opening(files: Files, name: str) -> str:
    data = files.head(name, _OPENING_BYTES)
    return data.decode(json.detect_encoding(data), errors="replace").lstrip()


def sort_files(files: Files) -> list[Group]:
    """Every file but the pictures, in groups."""
    alike = defaultdict(list)
    for name in files.entries:
        if not is_picture(name):
            alike[folder(name), suffix(name)].append(name)
    is_alone = sum(map(len, alike.values())) == 1
    together: dict[tuple[Kind, str], list[str]] = defaultdict(list)
    for (place, _), names in alike.items():
        for name, kind in _kinds(files, names, is_alone).items():
            together[kind, _set_of(place, kind) if kind in FILE_AN_IMAGE else name].append(name)
    return [Group(kind, name, tuple(sorted(members))) for (kind, name), members in together.items()]


def _set_of(place: str, kind: Kind) -> str:
    """The folder that stands for a whole set: splits and subfolders of "labels" belong together."""
    parts = place.split("/")
    if "labels" in parts:
        parts = parts[: parts.index("labels") + 1]
    if "runs" in parts:
        return "/".join(parts)
    return "/".join(part for part in parts if not _SPLIT.fullmatch(part))


def _kinds(files: Files, names: list[str], is_alone: bool) -> dict[str, Kind]:
    special = [name for name in names if _NAME_FILES.fullmatch(base(name)) or _PROSE.fullmatch(base(name))]
    usual = [name for name in names if name not in special] if special else names
    kinds = {
        name: kind_of(files, name, is_alone) for name in [*special, *usual[:: len(usual) // _SAMPLED + 1]]
    }
    found = [kinds[name] for name in usual if name in kinds]
    common = max(FILE_AN_IMAGE, key=found.count)
    if common in found and suffix(names[0]) in (".txt", ".xml"):
        # A damaged file among them must not pass for something else: its reader will name the fault.
        is_odd = ("table", "unknown", *FILE_AN_IMAGE)
        return kinds | {name: common for name in usual if kinds.get(name, common) in is_odd}
    kinds |= {name: kind_of(files, name, is_alone) for name in usual if name not in kinds}
    if common == "labelme" and common in found:
        kinds |= {name: common for name in usual if kinds[name] == "unknown"}
    return kinds


def kind_of(files: Files, name: str, is_alone: bool) -> Kind:
    """`is_alone` means that the user pointed at this very file, so it must be annotations of some kind."""
    ending, start = suffix(name), files.head(name, 8)
    if ending in (".pkl", ".pickle", ".pth", ".pt", ".ckpt") or re.match(rb"\x80[\x02-\x05]", start):
        return "pickle"
    if start.startswith(b"\x93NUMPY"):
        return "unknown" if ending == ".cache" else "array"  # Ultralytics leaves one beside its labels
    if start.startswith(b"PAR1") or (start.startswith(b"PK\x03\x04") and ending in (".xlsx", ".xlsm")):
        return "table"
    text = opening(files, name)
    if ending in (".yaml", ".yml"):
        return "names" if re.search(r"^names\s*:", files.text(name), re.MULTILINE) else "nested"
    if "\0" in text[:1000] and ending not in (".csv", ".tsv"):
        return "unknown"
    if ending not in (".csv", ".tsv") and re.match(r"<[?!a]", text):
        return "cvat" if "<annotations" in text else "voc" if "<annotation" in text else "unknown"
    if re.match(r'\{\s*["}]|\[\s*[\[{"\]]', text) or (
        ending in (".json", ".jsonl") and text[:1] in ("{", "[")
    ):
        return _json_kind(files, name, text)
    if ending == ".txt" and _BOX_LINE.search(text[:2000]) and not _has_header(text):
        return "text"
    if ending == ".txt" and _RANKED_LINE.match(text):
        return "ranked"
    if _NAME_FILES.fullmatch(base(name)) and not is_alone:
        return "names"
    if ending == ".txt" and not text and not _PROSE.fullmatch(base(name)):
        return "text"
    return (
        "table"
        if ending in (".csv", ".tsv") or (is_alone and ending in (".txt", "", ".tab", ".dat"))
        else "unknown"
    )


def _has_header(text: str) -> bool:
    first = text.partition("\n")[0]
    return not first.startswith("#") and not _BOX_LINE.match(first) and len(first.split()) > 4


def _json_kind(files: Files, name: str, text: str) -> Kind:
    is_result = (
        '"image_id"' in text and '"category_id"' in text and ('"bbox"' in text or '"segmentation"' in text)
    )
    if text.startswith("["):
        if is_result or re.match(r"\[\s*\]", text):
            return "results"
        if re.match(r'\[\s*"', text):
            return "names"
        if re.search(r'"(children|result)"\s*:', text):
            return "nested"
        return "table" if re.match(r"\[\s*\{", text) else "unknown"
    is_whole_file = re.search(r'"(images|annotations|categories|info|licenses|shapes)"\s*:\s*[\[{]', text)
    if not is_whole_file and (is_result or re.match(r"\{.*\}\s*[\r\n]\s*\{", text)):
        return "results" if is_result else "table"
    if re.search(r'"shapes"\s*:\s*\[', text):
        return "labelme"
    if files.size(name) > _SMALL_JSON_BYTES:
        return "coco" if is_whole_file else "labelme" if '"imageData"' in text else "nested"
    try:
        keys = msgspec.json.decode(files.text(name), type=dict[str, msgspec.Raw])
    except (ValueError, RecursionError):
        return "coco" if is_whole_file else "unknown"
    if "shapes" in keys or "annotations" in keys or "images" in keys:
        return "labelme" if "shapes" in keys else "coco"
    return "names" if {"categories", "classes", "names", "id2label"} & keys.keys() else "nested"
