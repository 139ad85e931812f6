"""Images as tasks for a labelling tool, with a model's predictions as pre-annotations."""

import os
from pathlib import Path

import numpy as np

from unieval.core.errors import InputError
from unieval.export.labelling import cvat, label_studio
from unieval.export.labelling.batch import TaskBatch, Tool
from unieval.export.saving import new_place, outside_truth, save_files
from unieval.export.selection import write_file
from unieval.readers.io.files import Files, suffix

TOOLS: dict[str, Tool] = {"cvat": cvat.TOOL, "label_studio": label_studio.TOOL}


def obstacle(batch: TaskBatch, tool: str) -> str | None:
    """Why the images cannot be tasks for a tool, if they cannot."""
    dataset = batch.dataset
    if tool not in TOOLS:
        return f'There is no tool "{tool}". Choose from {", ".join(TOOLS)}.'
    if dataset.task.is_dense:
        return "Label maps cannot be exported as tasks."
    if not len(batch.images):
        return "There are no images to export."
    is_unsized = dataset.task.has_shapes and np.isnan(dataset.images.width[batch.images]).any()
    if is_unsized and (TOOLS[tool].needs_pixels or not dataset.normalised):
        return f"{TOOLS[tool].title} needs the size of each image, which is unknown. Add the images."
    return None


def task_files(batch: TaskBatch, tool: str, pictures: bool = True) -> Files:
    """The tasks, what sets up a project for them, and the pictures."""
    if reason := obstacle(batch, tool):
        raise InputError(reason)
    return Files(tool, {**TOOLS[tool].files(batch), **(batch.pictures() if pictures else {})})


def save_tasks(batch: TaskBatch, path: str | os.PathLike[str], tool: str, pictures: bool) -> Path:
    """To a folder or a ZIP; or the tasks alone, to a file of their own kind."""
    target, files = new_place(path, "the tasks"), task_files(batch, tool, pictures)
    ending, own = target.suffix.lower(), next(iter(files.entries))
    outside_truth(target, batch.dataset)
    if ending == suffix(own):
        return write_file(target, files.read(own))
    if ending in (".json", ".xml", ".csv"):
        raise InputError(
            f"Tasks for {TOOLS[tool].title} cannot be a {ending} file. Name a folder, or end the name in "
            f".zip or {suffix(own)}."
        )
    return save_files(files, target)
