"""Hands the input given as the truth, or as predictions, to the reader of its format."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from unieval.core.errors import InputError
from unieval.core.reading import Role
from unieval.core.words import examples
from unieval.readers.contents import Contents, merged
from unieval.readers.formats import coco, table
from unieval.readers.formats.array import read_array
from unieval.readers.formats.class_folders import read_class_folders
from unieval.readers.formats.format import Format, Request
from unieval.readers.formats.listed.annotations import read_keyed, read_records
from unieval.readers.formats.listed.records import Keyed, Records
from unieval.readers.io.files import Files, shared_folder, suffix
from unieval.readers.io.json_text import json_bytes, parse
from unieval.readers.io.tables import from_frame
from unieval.readers.origin import TruthFiles
from unieval.readers.raw import RawAnnotations
from unieval.readers.recognise import FileSet
from unieval.readers.shared_truth import read_once
from unieval.readers.side_files.class_names import read_project
from unieval.readers.side_files.splits import read_splits

_ACCEPTED = (
    "Bring COCO JSON, YOLO or VOC files, a CVAT, LabelMe or Label Studio export, a table or a .npy array."
)


def read_annotations(source: Any, request: Request) -> RawAnnotations:
    """`source` is `Contents`, or data in memory."""
    if isinstance(source, Contents):
        if request.role == "truth":
            return read_once(partial(_from_files, source), request, tuple(source.files.entries))
        if source.files.entries:
            return _from_files(source, request)
        return coco.read_in_memory([], source.files.name, request.role)  # finding nothing writes no file
    title = "The ground truth" if request.role == "truth" else "The predictions"
    request = replace(request, files=Files("The table" if request.is_only_input else title, {}))
    if isinstance(source, Records | Keyed):
        _refuse_one_side(request)
        return read_records(source, request) if isinstance(source, Records) else read_keyed(source, request)
    if isinstance(source, pd.DataFrame) and source.columns.empty and request.role == "predictions":
        source = []
    if isinstance(source, dict) and source and all(map(np.isscalar, source.values())):
        source = pd.Series(source).rename(index=str)  # a class for each image
    is_records = isinstance(source, list | tuple) and all(isinstance(record, dict) for record in source[:1])
    if isinstance(source, dict) or (
        is_records and (not source or {"image_id", "category_id"} <= set(source[0]))
    ):
        _refuse_one_side(request)
        return coco.read_in_memory(source, title, request.role)
    if is_records and all(isinstance(record, dict) for record in source):
        source = pd.DataFrame(source, dtype=object)
    if isinstance(source, pd.Series) and source.index.inferred_type == "string":
        source = source.rename_axis("image").to_frame("label")
    if isinstance(source, pd.DataFrame):
        return table.read_from(from_frame(source, request.title), request)
    _refuse_one_side(request)
    return read_array(source, request)


def require_one_order(truth: Any, predictions: Any) -> None:
    """Rows without image names go by their order, which must not be at odds with pandas' index."""
    if not all(isinstance(each, pd.Series | pd.DataFrame) for each in (truth, predictions)):
        return
    true, predicted = truth.index, predictions.index
    is_reordered = true.is_unique and len(true) == len(predicted) and true.isin(predicted).all()
    if is_reordered and not true.equals(predicted):
        raise InputError(
            "The ground truth and the predictions have the same index in different orders, and no image "
            "names. Call sort_index() on both to pair rows by the index, or reset_index(drop=True) to pair "
            "them by their order."
        )


def one_side_only(name: str) -> InputError:
    return InputError(f"{name} holds only one side. Give the ground truth first, and the predictions second.")


def _refuse_one_side(request: Request) -> None:
    if request.is_only_input:
        raise one_side_only("The input")


def _from_files(contents: Contents, request: Request) -> RawAnnotations:
    files, chosen = contents.files, _choose(contents, request.role)
    if chosen is None:
        return _with_files(read_class_folders(files, contents.pictures), request, files, contents.pictures)
    assert isinstance(chosen.kind, Format)
    others = [one for one in contents.annotations if one.members[0] not in chosen.members]
    names = contents.names_for(chosen, others if request.role == "predictions" else [])
    names_file = names.name if names else None
    request = replace(
        request, files=files, name=chosen.name, members=list(chosen.members), names_file=names_file
    )
    if chosen.kind is table.FORMAT:
        raw = table.read_from(contents.table(chosen), request)
    else:
        raw = chosen.kind.read(request)
    if names and raw.class_names is None:
        raw.listed_names, raw.groups = read_project(contents.part_of(names), names.name)
    if request.role == "truth" and chosen.is_many_files:
        raw.splits = read_splits(files, names_file)
    shared = shared_folder(chosen.members) or files.name
    raw.home = "/".join("images" if part == "labels" else part for part in shared.split("/"))
    return _with_files(raw, request, files, chosen.members)


def _with_files(
    raw: RawAnnotations, request: Request, files: Files, members: Sequence[str]
) -> RawAnnotations:
    if request.role == "truth":
        raw.files = TruthFiles(files, members, request.names_file, raw.written_images, len(raw))
    return raw


def _choose(contents: Contents, role: Role) -> FileSet | None:
    """The annotations that play a role. None means that the pictures' folders are the labels."""
    found = contents.annotations
    if len(found) == 1:
        return found[0]
    if not found:
        contents.refuse_unsupported()
        if contents.pictures:
            return None
        raise _nothing_to_read(contents)
    if role == "truth" and (truth := contents.truth(is_all_truth=True)):
        return truth
    models = [] if role == "truth" else contents.playing("scored", "both") or contents.playing("plain")
    if role == "predictions" and contents.playing("scored") and len(contents.playing("plain")) > 1:
        models = contents.models(contents.truth(is_all_truth=True))
    if len(models) == 1:
        return models[0]
    if models and len({one.kind for one in models}) == 1 and models[0].is_many_files:
        return merged(models)
    wanted = "the ground truth" if role == "truth" else "one model's predictions"
    raise InputError(
        f"{contents.files.name} holds {examples((one.name for one in models or found), 5)}. "
        f"Give only the one that is {wanted}."
    )


def _nothing_to_read(contents: Contents) -> InputError:
    files = contents.files
    if not any(map(files.size, files.entries)):
        return InputError(
            f"{files.name} is empty. Export it again; a model that found nothing is [] in JSON."
        )
    if len(files.entries) > 1:
        return InputError(f"{files.name} holds no annotations, only {examples(files.entries)}. {_ACCEPTED}")
    (name,) = files.entries
    if suffix(name) == ".json":
        parse(json_bytes(files, name), Any, files.title(name))  # names the fault, if it is damaged
    return InputError(f"{files.title(name)} is in no known format. {_ACCEPTED}")
