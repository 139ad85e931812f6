"""Which way each side's boxes are written.

The literal reading stands unless another explains the overlaps far better. If it is close, the user is asked.
"""

from dataclasses import dataclass, replace

import numpy as np

from unieval.model.errors import AmbiguousInput
from unieval.model.words import counted
from unieval.readers import overlaps
from unieval.readers.boxes import BOX_FORMATS, NORMALISED, in_shares, looks_normalised, to_xywh
from unieval.readers.overlaps import Fit, Sample
from unieval.readers.side import Side


@dataclass(frozen=True, eq=False)
class _Reading:
    side: Side
    fit: Fit

    def __str__(self) -> str:
        place = f", with the score {self.side.score_place}" if self.side.score_place else ""
        return BOX_FORMATS[self.side.box_format] + place


def settle_units(side: Side) -> None:
    """Numbers that are all too small for pixels are shares of the image."""
    assert side.boxes is not None
    if not side.box_format.endswith(NORMALISED) and looks_normalised(side.boxes):
        side.box_format = in_shares(side.box_format)
        if not side.box_format_is_stated:
            side.note("no box number is over 2, so they were read as shares of the image, not pixels.", True)


def settle_truth_corners(truth: Side, sizes: np.ndarray) -> None:
    """A COCO truth whose `bbox` holds corners gives itself away by its areas, or by the images' edges."""
    boxes = truth.boxes
    if boxes is None or truth.box_format != "xywh" or truth.box_format_is_stated or len(boxes) < 3:
        return
    if not (boxes[:, 2:] > boxes[:, :2]).all():
        return
    area = np.full(len(boxes), np.nan) if truth.stated_area is None else truth.stated_area
    if np.allclose(area, boxes[:, 2:].prod(axis=1), rtol=0.01):
        area_agrees = False
    else:
        area_agrees = np.allclose(area, (boxes[:, 2:] - boxes[:, :2]).prod(axis=1), rtol=0.01)
    edge = sizes[truth.image]
    outside = np.count_nonzero((boxes[:, :2] + boxes[:, 2:] > 1.1 * edge).any(axis=1))
    if area_agrees or (outside >= max(5, len(boxes) / 5) and (boxes[:, 2:] <= edge + 1).all()):
        evidence = (
            'every "area" agrees with that'
            if area_agrees
            else f"{outside:,} would leave their image otherwise"
        )
        truth.box_format = "xyxy"
        truth.note(f"boxes were read as {BOX_FORMATS['xyxy']}: {evidence}.", True)


def settle_truth_format(truth: Side, side: Side, sizes: np.ndarray) -> None:
    """A truth's `bbox`, or its x and y, may be corners or centres, if the predictions clearly show that."""
    assert truth.boxes is not None
    if truth.box_format_is_stated or not truth.box_format.startswith("xywh"):
        return
    is_predicted = np.bincount(side.image, minlength=len(sizes)) > 0
    sample = overlaps.sample_truth(
        truth.image, to_xywh(truth.boxes, truth.box_format, sizes, truth.image), is_predicted
    )
    literal = fit_of(side, side.image, sample, sizes)
    for name in ("xyxy", "cxcywh"):
        box_format = truth.box_format.replace("xywh", name)
        # Two sides misread alike also agree, and then the predictions are the likelier to be wrong.
        is_alike = not side.box_format_is_stated and side.box_format.replace("voc", "xyxy").startswith(name)
        if is_alike or not _is_possible(replace(truth, box_format=box_format)):
            continue
        boxes = [to_xywh(truth.boxes[rows], box_format, sizes, truth.image[rows]) for rows in sample.rows]
        fit = overlaps.fit(replace(sample, boxes=boxes), literal.rows, np.vstack(literal.boxes))
        if fit.is_convincing and _is_clear(fit, literal):
            truth.box_format = box_format
            truth.note(
                f"boxes were read as {BOX_FORMATS[box_format]}: of {counted(len(fit.iou), 'object')} "
                f"checked, {fit.wins_over(literal):,} are found better that way.",
                True,
            )
            return


def _is_exact(best: Fit, literal: Fit) -> bool:
    return not literal.wins_over(best) and best.wins_over(literal) == best.possible and best.iou.max() > 0.9


def _is_clear(best: Fit, literal: Fit) -> bool:
    wins, losses = best.wins_over(literal), literal.wins_over(best)
    return wins >= 4 * losses + (3 if _is_exact(best, literal) else 6) and wins >= 0.25 * best.found


def choose_box_format(side: Side, sample: Sample, sizes: np.ndarray, is_given: bool) -> Side:
    """The predictions, with the box format and the score's place that fit the truth."""
    candidates = [candidate for candidate in _candidates(side, is_given)[1:] if _is_possible(candidate)]
    if not candidates:
        return side
    literal, *others = (_Reading(one, fit_of(one, one.image, sample, sizes)) for one in (side, *candidates))
    others.sort(key=lambda other: -other.fit.iou.sum())
    best = others[0]
    wins, losses = best.fit.wins_over(literal.fit), literal.fit.wins_over(best.fit)
    if wins <= losses or not best.fit.is_convincing:
        return side
    if is_given or not _is_possible(side):
        is_clear, is_close = wins > 2 * losses, False
    else:
        is_clear = _is_clear(best.fit, literal.fit)
        is_close = wins >= 2 * losses + 5 and wins >= 0.25 * best.fit.found
    evidence = (
        f"of {counted(len(best.fit.iou), 'object')} checked, {wins:,} are found better that way, and "
        f"{losses:,} better as {literal}"
    )
    rival = next((other for other in others[1:] if _is_rival(other.fit, best.fit)), None)
    if is_clear and (rival is None or is_given):
        best.side.note(f"boxes were read as {best}: {evidence}.", True)
        return best.side
    if is_clear or is_close:
        choices = [reading.side.box_format for reading in (best, rival, literal) if reading]
        raise AmbiguousInput(
            f'{side.source}: the boxes may be {best} ({evidence}). Say which with the option "box_format": '
            f"{' or '.join(dict.fromkeys(choices))}.",
            "box_format",
            list(dict.fromkeys([*choices, *BOX_FORMATS])),
        )
    if _is_exact(best.fit, literal.fit):
        side.note(
            f'boxes were read as {literal}. If they are {best}, set "box_format" to {best.side.box_format}.'
        )
    return side


def _is_rival(other: Fit, best: Fit) -> bool:
    return other.wins_over(best) >= max(3, best.wins_over(other) / 2)


def _candidates(side: Side, is_given: bool) -> list[Side]:
    formats = [side.box_format]
    if not (is_given or side.box_format_is_stated):
        corners = "voc" if side.box_format == "voc" else "xyxy"
        formats += [
            name + NORMALISED * side.box_format.endswith(NORMALISED) for name in ("xywh", corners, "cxcywh")
        ]
    placements = [side]
    if side.score_place and side.boxes is not None and side.score is not None and len(side):
        if side.score_place == "first":
            line = np.column_stack([side.score, side.boxes])
            moved = replace(side, boxes=line[:, :4], score=line[:, 4], score_place="last")
        else:
            line = np.column_stack([side.boxes, side.score])
            moved = replace(side, boxes=line[:, 1:], score=line[:, 0], score_place="first")
        placements.append(moved)
    return [replace(placed, box_format=name) for placed in placements for name in dict.fromkeys(formats)]


def _is_possible(side: Side) -> bool:
    """Whether boxes from all over the file are the right way round."""
    assert side.boxes is not None
    probe = side.boxes[:: len(side) // 5000 + 1]
    has_corners = side.box_format.startswith(("xyxy", "voc"))
    return not (probe[:, 2:] < (probe[:, :2] if has_corners else 0)).any()


def fit_of(side: Side, image: np.ndarray, sample: Sample, sizes: np.ndarray) -> Fit:
    assert side.boxes is not None
    by_image = overlaps.confident_rows(sample, image, side.score)
    rows = overlaps.joined(by_image)
    return overlaps.fit(sample, by_image, to_xywh(side.boxes[rows], side.box_format, sizes, image[rows]))
