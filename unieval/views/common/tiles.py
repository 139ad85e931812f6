"""One pair as a tile: its crop, its outlines, a sign for its outcome, and the facts on hover."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from PIL import Image

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.wording import NOT_APPLICABLE
from unieval.core.dataset import Dataset
from unieval.core.outcomes import OUTCOME_TITLES, OUTCOMES
from unieval.imaging.crops import Crop, cut, framing_of
from unieval.imaging.marks import pair_marks, rival_row
from unieval.matching.pairs import PairTable
from unieval.views.common.markup import Content, Markup, join, tag
from unieval.views.common.outlines import ModelAndRival, badge, colour, data_uri, lines


def strip(
    distribution: Distribution, rows: Sequence[int] | np.ndarray, size: int = 72, explained: bool = True
) -> Markup:
    """A row of tiles of `size` pixels that needs no script. Its styles are "tiles".

    Unless it is `explained`, a tile has no sign and no facts on hover.
    """
    table, pixels = distribution.table, size * 3 // 2
    crops = cut(table.dataset, [framing_of(table, row) for row in rows], pixels)
    tiles = []
    for row, crop in zip(rows, crops, strict=True):
        picture = "" if crop.pixels is None else data_uri(Image.fromarray(crop.pixels), 75)
        marks = lines(pair_marks(table, [row]), crop.window, (size, size))
        inside = [
            picture and tag("img", src=picture, alt=""),
            marks,
            signs(table, row) * explained,
            caption(table, row),
        ]
        words = summary(table, row) if explained else next(filter(None, class_names(table, row)), "")
        tiles.append(tile(table, row, crop, inside, role="img", aria_label=words, tip=words))
    return tag("div.crop-strip", tiles, style=f"--tile:{size}px")


def tile(table: PairTable, row: int, crop: Crop, inside: Content, **attributes: Any) -> Markup:
    outcome = OUTCOMES[table.outcome[row]]
    kinds = ["div.crop", outcome]
    if crop.pixels is None:
        kinds.append("blank" if table.dataset.pictures is None else "lost")
        inside = inside, _stand_in(table, row)
    if not table.dataset.task.has_shapes:
        kinds.append("whole")
    return tag(".".join(kinds), inside, style=colour(outcome), **attributes)


def _stand_in(table: PairTable, row: int) -> Markup:
    """Without its picture, a tile says which file to look up, and how sure the model was."""
    score, prediction = table.dataset.predictions.score, table.prediction[row]
    sure = None if score is None or prediction < 0 else tag("span.sure", f"{score[prediction]:.2f}")
    name = PurePosixPath(table.dataset.images.names[table.image[row]]).stem
    return tag("span.file", tag("bdi", name)) + join(sure)


def signs(table: PairTable, row: int, rival: PairTable | None = None) -> Markup:
    own = badge(OUTCOMES[table.outcome[row]])
    if rival is not None and (theirs := rival_row(table, row, rival)) >= 0:
        return own + badge(OUTCOMES[rival.outcome[theirs]], "rival")
    return own


def caption(table: PairTable, row: int) -> Markup:
    """The class, or both where they differ. It shows on tiles that have room for it."""
    return _caption(*class_names(table, row))


@lru_cache(1024)
def _caption(true: str | None, predicted: str | None) -> Markup:
    second = tag("span", f"→ {predicted}") if true and predicted and true != predicted else None
    return tag("span.caption", tag("span", true or predicted), second)


def class_names(table: PairTable, row: int) -> tuple[str | None, str | None]:
    true, predicted = (
        table.dataset.classes.names[label] if label >= 0 else None
        for label in (table.true_class[row], table.predicted_class[row])
    )
    return true, predicted


def true_labels(dataset: Dataset, image: int) -> str:
    """All those of an image that can have several."""
    objects, names = dataset.objects, dataset.classes.names
    return ", ".join(names[label] for label in objects.label[objects.image == image]) or "none"


def facts(table: PairTable, row: int) -> dict[str, str]:
    """What was predicted for a pair, and how well."""
    score, prediction, iou = table.dataset.predictions.score, table.prediction[row], table.iou[row]
    known = {
        "Predicted": class_names(table, row)[1] or "nothing",
        "Confidence": NOT_APPLICABLE if score is None or prediction < 0 else f"{score[prediction]:.2f}",
    }
    if table.dataset.task.is_dense:
        del known["Confidence"]
        known["Pixels"] = f"{table.count_by(np.zeros(1, int), np.array([row]))[0]:,}"
    if table.dataset.task.has_shapes:
        # Rounded down, so that a loose fit never reads as reaching the threshold.
        known[table.dataset.task.shapes.SIMILARITY] = (
            NOT_APPLICABLE if np.isnan(iou) else f"{np.floor(iou * 100 + 1e-9) / 100:.2f}"
        )
    return known


def summary(
    table: PairTable, row: int, rival: PairTable | None = None, names: ModelAndRival = ("", "")
) -> str:
    """A few lines of plain text."""
    told = [f"Truth: {class_names(table, row)[0] or 'nothing'}"]
    if rival is None:
        return "\n".join([_outcome(table, row), *told, *_fact_lines(table, row)])
    for name, side, at in zip(names, (table, rival), (row, rival_row(table, row, rival)), strict=True):
        if at >= 0:
            told += [f"{name}: {_outcome(side, at)}", " · ".join(_fact_lines(side, at))]
    return "\n".join(told)


def _outcome(table: PairTable, row: int) -> str:
    return OUTCOME_TITLES[OUTCOMES[table.outcome[row]]]


def _fact_lines(table: PairTable, row: int) -> list[str]:
    return [f"{title}: {value}" for title, value in facts(table, row).items()]
