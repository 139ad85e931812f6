"""Sorts one folder, ZIP or upload that holds everything into the truth, the models and the rest."""

from dataclasses import dataclass
from typing import Any

from unieval.core.errors import InputError
from unieval.readers.contents import Contents, merged
from unieval.readers.formats import array, mot, table
from unieval.readers.io.files import Files, as_files, base, folder
from unieval.readers.maps.bundle import sort_maps
from unieval.readers.maps.finding import class_list
from unieval.readers.options import Columns, Options
from unieval.readers.recognise import FileSet
from unieval.readers.side_files.splits import split_lists

_TRUE_FEATURES = "gt_features"  # Uni-Evaluator's, with a file an image


@dataclass(frozen=True)
class Bundle:
    truth: Files
    predictions: dict[str, Files]  # by the model's name; the truth itself, if one table holds both sides
    images: Files | None = None
    classes: Files | None = None
    hierarchy: Files | None = None
    metadata: Files | None = None
    embeddings: Files | None = None
    image_labels: Files | None = None
    unused: tuple[str, ...] = ()  # files and folders that were given no part
    is_one_table: bool = False  # the truth is a table, which may hold the predictions too

    @property
    def options(self) -> dict[str, Files]:
        """The images and side files, as keywords of `read`."""
        names = ("images", "classes", "hierarchy", "metadata", "embeddings", "image_labels")
        return {name: value for name in names if (value := getattr(self, name))}


def unbundle(source: Any, columns: Columns | None = None) -> Bundle:
    """Tell the truth, each model's predictions, the images and the side files apart, by their content."""
    contents = Contents(as_files(source), Options(columns=columns or {}))
    if maps := sort_maps(contents.files):
        return _of_maps(contents.files, *maps)
    files, truth = contents.files, contents.truth()
    has_class_folders = len(set(map(folder, contents.pictures))) > 1
    if truth is None and not has_class_folders and len(tables := _scored_tables(contents)) == 1:
        truth = tables[0]  # With no other labels it must hold both sides, and its reader asks where.
    models = _models(contents, truth)
    pictures = files.only(contents.pictures) if contents.pictures else None
    if truth is None and not has_class_folders:
        contents.refuse_unsupported()
        raise InputError(
            f"{files.name} holds no ground truth: labels without scores, such as a COCO file, "
            "YOLO or VOC labels, "
            "a table of images and classes, or a folder a class. Add it, or give the two sides separately."
        )
    true_names = contents.names_for(truth, []) if truth and contents.numbers_its_classes(truth) else None
    own_names = {one: contents.names_for(one, [truth]) if truth else None for one in models}
    used = {truth, true_names, *models, *own_names.values()}
    class_lists = contents.class_lists(true_names) if true_names else []
    used |= {one for one in contents.sets if one.name in class_lists}
    side_files: dict[str, Any] = {}
    for part in ("classes", "hierarchy", "metadata", "embeddings", "image_labels"):
        found = [one for one in contents.playing(part) if one not in used]
        if len(found) == 1 and not (part == "classes" and true_names):
            side_files[part] = contents.part_of(found[0])
            used.add(found[0])
    features = [one for one in contents.playing("embeddings") if base(folder(one.name)) == _TRUE_FEATURES]
    if features:
        side_files["embeddings"] = contents.part_of(merged(features))
    lists = (
        split_lists(files, true_names.name if true_names else None) if truth and truth.is_many_files else []
    )
    of_models = {one.name for one in own_names.values() if one}
    lists += [name for name in class_lists if name not in of_models]  # a new class must join each
    taken = {*lists, *(name for one in (truth, *models, *features) if one for name in one.members)}
    return Bundle(
        contents.part_of(truth, true_names, more=lists) if truth else files.only(contents.pictures),
        {name: contents.part_of(one, own_names[one]) for name, one in _named(models, files.name).items()},
        pictures,
        unused=tuple(one.name for one in contents.sets if one not in used and one.members[0] not in taken),
        is_one_table=truth is not None and truth.kind is table.FORMAT,
        **side_files,
    )


def _of_maps(files: Files, truth: Files, models: dict[str, Files]) -> Bundle:
    pictures = set(files.pictures).difference(truth.entries, *(each.entries for each in models.values()))
    return Bundle(truth, models, files.only(sorted(pictures)) if pictures else None, class_list(files))


def unbundle_predictions(source: Any) -> dict[str, Files]:
    """Each model in a folder or ZIP that was given as predictions, with any class names beside it."""
    contents = Contents(as_files(source))
    lists = contents.playing("classes")
    return {
        name: contents.part_of(one, lists[0] if len(lists) == 1 else contents.names_for(one, []))
        for name, one in _named(_models(contents, None, are_all_models=True), contents.files.name).items()
    }


def _scored_tables(contents: Contents) -> list[FileSet]:
    found = contents.playing("scored", "plain")
    return found if all(one.kind is table.FORMAT and contents.parts[one] == "scored" for one in found) else []


def _models(contents: Contents, truth: FileSet | None, are_all_models: bool = False) -> list[FileSet]:
    models = contents.playing("scored", "both", "plain") if are_all_models else contents.models(truth)
    if len(sequences := [one for one in models if one.kind is mot.FORMAT and base(one.name) == "det"]) > 1:
        models = [merged(sequences), *(one for one in models if one not in sequences)]
    if truth and truth.kind is not array.FORMAT and any(one.kind is not array.FORMAT for one in models):
        models = [one for one in models if one.kind is not array.FORMAT or not contents.playing("plain")[1:]]
    return sorted(models, key=lambda one: contents.parts.get(one) == "plain")  # a run opens on its first


def _named(models: list[FileSet], fallback: str) -> dict[str, FileSet]:
    """Each model under the shortest end of its path that tells it from the others."""

    def path(one: FileSet) -> list[str]:
        name = one.name if one.is_many_files else one.name.removesuffix("." + one.name.rpartition(".")[2])
        parts = [part for part in name.split("/") if part and part != "labels"]
        is_in_a_run = "runs" in parts[:-2] and parts[-1] == "predictions"  # Ultralytics' name for them all
        return parts[:-1] if is_in_a_run else parts or [fallback]

    for length in range(1, 1 + max((len(path(one)) for one in models), default=0)):
        named = {"/".join(path(one)[-length:]): one for one in models}
        if len(named) == len(models):
            return named
    return {one.name or fallback: one for one in models}
