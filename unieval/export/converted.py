"""The corrected truth as one file, whatever its own format: COCO JSON, or CSV for labels of whole images."""

import numpy as np
import pandas as pd

from unieval.analysis.label_issues.correction import Correction
from unieval.export.coco import CocoDocument
from unieval.export.own_format import require_unchanged
from unieval.export.predictions import label_columns
from unieval.export.spreadsheet import to_csv


def converted(correction: Correction) -> bytes:
    if not correction.dataset.task.has_shapes:
        return _table(correction)
    if correction.dataset.coco_truth is not None:  # its records are taken from the file as it is now
        require_unchanged(correction.dataset)
    document = CocoDocument(correction.dataset)
    document.correct(correction)
    return document.to_json()


def _table(correction: Correction) -> bytes:
    dataset = correction.corrected()
    images, objects = dataset.images, dataset.objects
    if dataset.task.is_multilabel:
        rows = np.arange(len(images))
        table = label_columns(dataset, objects, 1)
    else:
        rows = objects.image
        table = pd.DataFrame({"label": np.array(dataset.classes.names, object)[objects.label]})
    table.insert(0, "image", np.array(images.names, object)[rows], allow_duplicates=True)
    metadata = images.metadata.reindex(rows).reset_index(drop=True)
    return to_csv(pd.concat([table, metadata.rename(columns={n: f"{n} (metadata)" for n in table})], axis=1))
