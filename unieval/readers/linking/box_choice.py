"""Which way the predicted boxes are written.

The literal reading stands unless something that no bad model could cause rules it out. Only then do overlaps
choose. Where it is possible and another fits far better, the user is asked.
"""

from dataclasses import dataclass, replace

import numpy as np

from unieval.core.answers import Answer
from unieval.core.errors import AmbiguousInput
from unieval.core.words import counted
from unieval.readers.boxes import (
    BOX_FORMATS,
    NORMALISED,
    are_reversed,
    laid_out,
    layout,
    leave_image,
    to_xywh,
)
from unieval.readers.linking import overlaps
from unieval.readers.linking.overlaps import Fit, Sample
from unieval.readers.linking.truth_boxes import answer_for
from unieval.readers.options import Options
from unieval.readers.raw import RawAnnotations

_LAYOUTS = ("xywh", "xyxy", "cxcywh")


@dataclass(frozen=True, eq=False)
class _Reading:
    raw: RawAnnotations
    fit: Fit

    def __str__(self) -> str:
        position = self.raw.score_position
        return BOX_FORMATS[self.raw.box_format] + (f", with the score {position}" if position else "")

    def answer(self, literal: RawAnnotations, **more: str) -> Answer:
        if self.raw.score_position and self.raw.score_position != literal.score_position:
            more["score_position"] = self.raw.score_position
        return Answer(f"The predicted boxes are {self}", {"box_format": self.raw.box_format, **more})


def choose_box_format(
    truth: RawAnnotations,
    predicted: RawAnnotations,
    sample: Sample,
    sizes: np.ndarray,
    options: Options,
    was_pixels: bool,
) -> RawAnnotations:
    """The predictions as they are read. `was_pixels` says that their literal reading has been ruled out."""
    if not len(predicted):
        return predicted
    literal = _Reading(predicted, fit_of(predicted, predicted.image, sample, sizes))
    others = [
        _Reading(one, fit_of(one, one.image, sample, sizes))
        for one in _candidates(predicted, options)[1:]
        if not _reversed_share(one) and not _mostly_outside(one, sizes)
    ]
    others.sort(key=lambda other: -other.fit.iou.sum())
    is_reversed = _reversed_share(predicted) >= 0.2 and not options.box_format
    is_ruled_out = was_pixels or _reversed_share(predicted) > 0 or _mostly_outside(predicted, sizes)
    best = others[0] if others and others[0].fit.is_convincing else None
    if best and _is_taken(best, literal, others, is_ruled_out, was_pixels):
        best.raw.note(f"boxes were read as {best}: {_evidence(best, literal)}.")
        return best.raw
    if (
        is_reversed
        and predicted.convention == "habit"
        and not (best and layout(best.raw.box_format) == "cxcywh")
    ):
        sized = replace(predicted, box_format=laid_out(predicted.box_format, "xywh"))
        if not _reversed_share(sized) and len(predicted) >= 3:
            sized.note(
                f"boxes were read as {BOX_FORMATS[sized.box_format]}: many would be reversed as corners."
            )
            return sized
    _ask_if_another_fits(truth, literal, others, sample, sizes, options)
    return predicted


def _is_taken(
    best: _Reading, literal: _Reading, others: list[_Reading], is_ruled_out: bool, was_pixels: bool
) -> bool:
    if best.fit.wins_over(literal.fit) <= 2 * literal.fit.wins_over(best.fit):
        return False
    if any(
        other.fit.wins_over(best.fit) >= max(3, best.fit.wins_over(other.fit) / 2) for other in others[1:]
    ):
        return False
    if best.raw.box_format == literal.raw.box_format:
        return True  # only the score moves, and both places are usual
    # A model that is off by half a box writes the same file as one that writes the centre for the corner.
    twin = {"xywh": "cxcywh", "cxcywh": "xywh"}.get(layout(best.raw.box_format))
    is_shifted = layout(literal.raw.box_format) == twin or (twin == "xywh" and not was_pixels)
    is_moved = best.raw.score_position != literal.raw.score_position
    return is_ruled_out and (was_pixels or not is_shifted or (is_moved and twin != "xywh"))


def _ask_if_another_fits(
    truth: RawAnnotations,
    literal: _Reading,
    others: list[_Reading],
    sample: Sample,
    sizes: np.ndarray,
    options: Options,
) -> None:
    predicted = literal.raw
    better = [other for other in others if _is_far_better(other.fit, literal.fit)]
    truths = {
        name: fit for name, fit in _other_truths(truth, literal, sample, sizes, options).items()
        if _is_far_better(fit, literal.fit) and not any(_is_far_better(other.fit, fit) for other in better)
    }  # fmt: skip
    if not better and not truths:
        return
    kept = {"box_format": predicted.box_format}
    answers = [other.answer(predicted) for other in better[:2]]
    answers += [answer_for("truth_box_format", name, **kept) for name in truths]
    if not _reversed_share(predicted):
        both = {"truth_box_format": truth.box_format} if truths and truth.convention == "habit" else {}
        options_as_written = literal.answer(predicted, **both).options
        answers.append(Answer(f"They are {literal}, and the model is off", options_as_written))
    else:
        sized = [other for other in others if other not in better and layout(other.raw.box_format) == "xywh"]
        answers += [other.answer(predicted) for other in sized[:1]]
    fit = better[0].fit if better else next(iter(truths.values()))
    raise AmbiguousInput(
        f"{predicted.source}: as written, its boxes find {literal.fit.found:,} of the "
        f"{counted(len(fit.iou), 'object')} checked, and {fit.wins_over(literal.fit):,} are found better if "
        "boxes are read another way. The files cannot tell another convention from a model that is off.",
        answers,
    )


def _other_truths(
    truth: RawAnnotations, literal: _Reading, sample: Sample, sizes: np.ndarray, options: Options
) -> dict[str, Fit]:
    """How the predictions would fit other readings of the truth. These are only ever offered."""
    is_settled = options.truth_box_format or (options.box_format and truth.convention != "habit")
    if (
        is_settled
        or truth.convention == "named"
        or truth.boxes is None
        or truth.shapes
        or not len(sample.rows)
    ):
        return {}
    fits = {}
    for name in {laid_out(truth.box_format, name) for name in _LAYOUTS} - {truth.box_format}:
        other = replace(truth, box_format=name)
        if not _reversed_share(other) and not _mostly_outside(other, sizes):
            boxes = to_xywh(truth.boxes[sample.rows], name, sizes, truth.image[sample.rows])
            fits[name] = replace(literal.fit, objects=replace(sample, boxes=boxes))
    return dict(sorted(fits.items()))


def _is_far_better(fit: Fit, literal: Fit) -> bool:
    wins, losses = fit.wins_over(literal), literal.wins_over(fit)
    is_exact = not losses and wins == fit.possible and fit.iou.max(initial=0) > 0.9
    return wins >= 2 * losses + (3 if is_exact else 5) and wins >= 0.25 * fit.found and fit.is_convincing


def _evidence(best: _Reading, literal: _Reading) -> str:
    return (
        f"of {counted(len(best.fit.iou), 'object')} checked, {best.fit.wins_over(literal.fit):,} are found "
        f"better that way, and {literal.fit.wins_over(best.fit):,} better as {literal}"
    )


def _candidates(predicted: RawAnnotations, options: Options) -> list[RawAnnotations]:
    """The literal reading, then the others."""
    formats = [predicted.box_format]
    if not options.box_format and predicted.convention != "named":
        formats += [laid_out(predicted.box_format, name) for name in _LAYOUTS]
    placements = [predicted]
    if predicted.score_position and not options.score_position:
        assert predicted.boxes is not None and predicted.score is not None
        if predicted.score_position == "first":
            line = np.column_stack([predicted.score, predicted.boxes])
            moved = replace(predicted, boxes=line[:, :4], score=line[:, 4], score_position="last")
        else:
            line = np.column_stack([predicted.boxes, predicted.score])
            moved = replace(predicted, boxes=line[:, 1:], score=line[:, 0], score_position="first")
        if moved.score is not None and not (moved.score > 100).any():
            placements.append(moved)
    return [replace(placed, box_format=name) for placed in placements for name in dict.fromkeys(formats)]


def _probed(raw: RawAnnotations) -> tuple[np.ndarray, np.ndarray]:
    """Boxes from all over the file, and their images."""
    assert raw.boxes is not None
    step = len(raw) // 5000 + 1
    return raw.boxes[::step], raw.image[::step]


def _reversed_share(raw: RawAnnotations) -> float:
    return float(are_reversed(_probed(raw)[0], raw.box_format).mean())


def _mostly_outside(raw: RawAnnotations, sizes: np.ndarray) -> bool:
    numbers, image = _probed(raw)
    if raw.box_format.endswith(NORMALISED):
        sizes = np.ones_like(sizes)
    return bool(leave_image(to_xywh(numbers, raw.box_format, sizes, image), sizes[image]).mean() > 0.5)


def fit_of(raw: RawAnnotations, image: np.ndarray, sample: Sample, sizes: np.ndarray) -> Fit:
    def boxes_of(rows: np.ndarray) -> np.ndarray:
        assert raw.boxes is not None
        return to_xywh(raw.boxes[rows], raw.box_format, sizes, image[rows])

    return overlaps.fit(sample, image, raw.score, boxes_of)
