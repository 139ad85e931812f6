"""Hands one side's input to the reader of its format."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from unieval.model.errors import InputError
from unieval.model.words import examples
from unieval.readers import classification, coco, coco_numbers, coco_records
from unieval.readers.arrays import load_array, read_array
from unieval.readers.box_tables import holds_boxes, read_box_table
from unieval.readers.bundle import Contents, merged
from unieval.readers.class_names import read_project
from unieval.readers.class_tables import has_both_sides, read_class_table
from unieval.readers.cvat import read_cvat
from unieval.readers.json_text import json_bytes, parse
from unieval.readers.labelme import read_labelme
from unieval.readers.recognise import ANNOTATIONS, FILE_AN_IMAGE, Group, opening
from unieval.readers.side import Role, Side
from unieval.readers.sources import Files, base, shared_folder, suffix
from unieval.readers.tables import Table, from_frame
from unieval.readers.text import read_text
from unieval.readers.voc import read_voc

_ACCEPTED = "Bring COCO JSON, YOLO or VOC files, a LabelMe or CVAT export, a table or a .npy array."


def read_side(source: Any, role: Role, columns: Mapping[str, str], true_classes: Sequence[str] = ()) -> Side:
    if isinstance(source, Files) and not source.entries and role == "predictions":
        return coco.read_in_memory([], source.name, role)  # a model that finds nothing writes no label file
    if isinstance(source, Files):
        return _from_files(Contents(source, columns), role, list(true_classes))
    title = "The ground truth" if role == "truth" else "The predictions"
    if isinstance(source, pd.DataFrame) and source.columns.empty and role == "predictions":
        source = []
    if isinstance(source, dict) and source and all(map(np.isscalar, source.values())):
        source = pd.Series(source).rename(index=str)  # a class for each image
    is_records = isinstance(source, list | tuple) and (not source or isinstance(source[0], dict))
    if isinstance(source, dict) or (is_records and (not source or "category_id" in source[0])):
        return coco.read_in_memory(source, title, role)
    if is_records and all(isinstance(record, dict) for record in source):
        if "boxes" in source[0]:
            raise InputError(
                f"{title}: a dict of arrays for each image is not supported. Give a table with a row a box: "
                "image, label, xmin, ymin, xmax, ymax, and score for predictions."
            )
        source = pd.DataFrame(source, dtype=object)
    if isinstance(source, pd.Series) and source.index.inferred_type == "string":
        source = source.rename_axis("image").to_frame("label")
    if isinstance(source, pd.DataFrame):
        return _from_table(replace(from_frame(source, title), chosen=columns), role, list(true_classes))
    return read_array(source, title, role, true_classes)


def require_one_order(truth: Any, predictions: Any) -> None:
    """Rows without image names go by their order, which must not be at odds with pandas' index."""
    if not all(isinstance(side, pd.Series | pd.DataFrame) for side in (truth, predictions)):
        return
    true, predicted = truth.index, predictions.index
    is_reordered = true.is_unique and len(true) == len(predicted) and true.isin(predicted).all()
    if is_reordered and not true.equals(predicted):
        raise InputError(
            "The ground truth and the predictions have the same index in different orders, and no image "
            "names. Call sort_index() on both to pair rows by the index, or reset_index(drop=True) to pair "
            "them by their order."
        )


def require_both_sides(source: Any, columns: Mapping[str, str]) -> Any:
    """The one input, if it is a table with a column for each side."""
    table = None
    if isinstance(source, pd.DataFrame):
        table = replace(from_frame(source, "The table"), chosen=columns)
    elif isinstance(source, Files):
        contents = Contents(source, columns)
        group = _choose(contents, "truth")
        table = contents.table(group) if group and group.kind == "table" else None
    if table is None or holds_boxes(table):
        name = source.name if isinstance(source, Files) else "The input"
        raise InputError(
            f"{name} holds only one side. Give the ground truth first, and the predictions second."
        )
    if not has_both_sides(table):
        raise table.missing("prediction" if table.header("label") or table.header("class") else "label")
    return source


def _from_table(table: Table, role: Role, true_classes: list[str]) -> Side:
    side = read_box_table(table, role) if holds_boxes(table) else read_class_table(table, role, true_classes)
    side.headers = tuple(table.headers)
    return side


def _from_files(contents: Contents, role: Role, true_classes: list[str]) -> Side:
    group = _choose(contents, role)
    if group is None:
        return classification.read_class_folders(contents.files, contents.pictures)
    others = [
        one for one in contents.groups if one.kind in ANNOTATIONS and one.members[0] not in group.members
    ]
    names = contents.names_for(group, others if role == "predictions" else [])
    is_paper_layout = names is not None and base(names.name) == "meta.json"
    is_paper_layout |= base(group.name or contents.files.name) == "predicts"
    side = _read_group(contents, group, role, true_classes, is_paper_layout)
    if names and side.class_names is None:
        side.listed_names, side.groups = read_project(contents.part_of(names), names.name)
    shared = shared_folder(group.members) or contents.files.name
    side.home = "/".join("images" if part == "labels" else part for part in shared.split("/"))
    return side


def _choose(contents: Contents, role: Role) -> Group | None:
    """The annotations that play a role. None means that the pictures' folders are the labels."""
    found = [group for group in contents.groups if group.kind in ANNOTATIONS]
    if len(found) == 1:
        return found[0]
    if not found:
        if contents.pictures and not any(group.kind == "pickle" for group in contents.groups):
            return None
        raise _nothing_to_read(contents)
    if role == "truth" and (truth := contents.truth()):
        return truth
    models = [] if role == "truth" else contents.playing("scored", "both") or contents.playing("plain")
    if role == "predictions" and contents.playing("scored") and len(contents.playing("plain")) > 1:
        models = contents.models(contents.truth())
    if len(models) == 1:
        return models[0]
    if models and len({group.kind for group in models}) == 1 and models[0].kind in FILE_AN_IMAGE:
        return merged(models)
    wanted = "the ground truth" if role == "truth" else "one model's predictions"
    raise InputError(
        f"{contents.files.name} holds {examples((group.name for group in models or found), 5)}. "
        f"Give only the one that is {wanted}."
    )


def _nothing_to_read(contents: Contents) -> InputError:
    files = contents.files
    for group in contents.groups:
        title = files.title(group.name)
        if group.kind == "pickle":
            return InputError(
                f"{title} is a pickle or PyTorch file. These are not supported, because loading "
                "one can run code. "
                "Export the predictions as COCO JSON, a CSV table or a .npy array."
            )
        if suffix(group.name) in (".xls", ".ods", ".npz"):
            return InputError(
                f"{title}: {suffix(group.name)} files are not supported. Save it as CSV, .xlsx or .npy."
            )
        if suffix(group.name) == ".json" and len(contents.groups) == 1 and files.size(group.name):
            parse(json_bytes(files, group.name), Any, title)
            if '"result"' in opening(files, group.name):
                return InputError(
                    f"{title} looks like Label Studio's own JSON. Export the project as COCO or CSV."
                )
    if not any(map(files.size, files.entries)):
        return InputError(
            f"{files.name} is empty. Export it again; a model that found nothing is [] in JSON."
        )
    if len(files.entries) == 1:
        return InputError(f"{files.title(next(iter(files.entries)))} is in no known format. {_ACCEPTED}")
    return InputError(f"{files.name} holds no annotations, only {examples(files.entries)}. {_ACCEPTED}")


def _read_group(
    contents: Contents, group: Group, role: Role, true_classes: list[str], is_paper_layout: bool
) -> Side:
    files, name, members = contents.files, group.name, list(group.members)
    title = files.title(name)
    match group.kind:
        case "coco":
            own = files.only([name])
            return coco.read_document(json_bytes(files, name), title, role, lambda: json_bytes(own, name))
        case "results":
            return coco_numbers.read_results(files, name) or coco_records.read_results(
                json_bytes(files, name), title
            )
        case "cvat":
            return read_cvat(files, name)
        case "voc":
            return read_voc(files, members)
        case "labelme":
            return read_labelme(files, members)
        case "text":
            return read_text(files, members, role, true_classes, is_paper_layout)
        case "ranked":
            return classification.read_ranked_lines(files, members)
        case "array":
            return read_array(load_array(files, name), title, role, true_classes)
        case _:
            return _from_table(contents.table(group), role, true_classes)
