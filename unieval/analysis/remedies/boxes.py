"""Undoing a steady shift or scale of the predicted boxes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.metrics import leading
from unieval.analysis.metrics.coco import has_ap
from unieval.analysis.metrics.own_rule import ap_of
from unieval.analysis.metrics.precision import defined_mean
from unieval.analysis.remedies.trial import Applied, OutputFix, Trial, changed
from unieval.analysis.thresholds import tuning
from unieval.analysis.thresholds.sweep import Sweep
from unieval.analysis.thresholds.tuning import FOLDS, Gain
from unieval.core.cores import on_all_cores
from unieval.core.dataset import Dataset
from unieval.core.words import listed
from unieval.geometry.boxes import Boxes, box_iou
from unieval.matching.matches import match
from unieval.matching.overlaps import LOWEST_COCO_IOU, Overlaps, find_overlaps
from unieval.matching.pairs import PairTable

_MOST_PAIRS = 5000  # a few medians need no more
_LEAST_IOU_GAIN = 0.002  # in the mean over pairs
_RESAMPLES = 20
_AS_IT_IS = np.array([1.0, 0, 0, 1, 0])
_TERMS = ("scale", "pad", "shift", "stretch", "offset")


@dataclass(frozen=True, eq=False)
class BoxCorrection(OutputFix):
    """Along each axis: length → scale × length + pad; centre → stretch × centre + shift × length + offset."""

    KIND = "boxes"
    TITLE = "shifting and scaling the boxes"
    NEEDS = "upright boxes"

    terms: np.ndarray  # a row for each of _TERMS, across and down

    @staticmethod
    def applies_to(dataset: Dataset) -> bool:
        return type(dataset.predictions.shapes) is Boxes

    @classmethod
    def tuned(cls, trial: Trial) -> Self:
        return cls(_fit(*_pairs(trial, trial.distribution.images)))

    def measure(self, trial: Trial) -> tuple[str, Gain] | None:
        if (self.terms.T == _AS_IT_IS).all():
            return None
        predictions = trial.dataset.predictions
        box, fold = predictions.box.copy(), trial.fold_of_image[predictions.image]
        for held in range(FOLDS):
            terms = _fit(*_pairs(trial, trial.fold_of_image != held))
            rows = np.flatnonzero(fold == held)
            box[rows] = _moved(box[rows], terms)
        after = replace(trial.dataset, predictions=replace(predictions, shapes=Boxes.of(box)))
        if has_ap(trial.distribution):
            name = leading(name for each in after.protocols if each.HAS_AP for name in each.METRICS)[0]
            return name, _ap_gain(trial, find_overlaps(after, LOWEST_COCO_IOU))
        table = PairTable(match(after, trial.matches.settings), 0)
        chosen = Distribution(table, trial.distribution.variables).where(trial.distribution.conditions)
        before, now = (
            trial.held_out(each) for each in (trial.sweep, Sweep.of(chosen, trial.groups.of_image))
        )
        return "f1", tuning.gain_between(before, now)

    def apply(self, dataset: Dataset) -> Applied:
        return changed(dataset.predictions, shapes=Boxes.of(_moved(dataset.predictions.box, self.terms)))

    def sentence(self, dataset: Dataset) -> str:
        scale, pad, shift, stretch, offset = self.terms
        faults = []
        if (stretch != 1).any():
            faults.append("made for images of another size")
        else:
            faults += _length_words(1 / scale - 1, lambda excess: f"{excess:.0%}")
            faults += _length_words(-pad, lambda excess: _amount(excess, dataset))
            for axis, ways in enumerate((("far right", "far left"), ("low", "high"))):
                if off := shift[axis] + offset[axis]:
                    length = f"{abs(off):.0%} of their {('width', 'height')[axis]}"
                    amount = length if shift[axis] else _amount(abs(off), dataset)
                    faults.append(f"{amount} too {ways[int(off > 0)]}")
        if not faults:
            return "Leave the boxes as they are."
        return f"Correct the boxes: they are {listed(faults, most=len(faults))}."

    def settings(self) -> dict[str, Any]:
        axes = {
            axis: dict(zip(_TERMS, self.terms[:, at].tolist(), strict=True)) for at, axis in enumerate("xy")
        }
        return {
            "length": "scale * length + pad",
            "centre": "stretch * centre + shift * length + offset",
        } | axes

    def steps(self, dataset: Dataset) -> list[tuple[str, str]]:
        steps = []
        for (scale, pad, shift, stretch, offset), length, axis in zip(
            self.terms.T, ("width", "height"), "xy", strict=True
        ):
            centre = f"centre {axis}"
            steps.append((f"New {centre}", _sum([(stretch, centre), (shift, length), (offset, "")])))
            steps.append((f"New {length}", _sum([(scale, length), (pad, "")])))
        return steps


def _sum(terms: list[tuple[float, str]]) -> str:
    """Such as "0.8 × width − 2"."""
    parts = (
        f"{factor:g} × {name}".removesuffix(" × ").removeprefix("1 × ") for factor, name in terms if factor
    )
    return " + ".join(parts).replace("+ -", "− ")


def _amount(length: float, dataset: Dataset) -> str:
    if dataset.normalised:
        return f"{length:.1%} of the image"
    return f"{length:.3g} pixel{'s' * (f'{length:.3g}' != '1')}"


def _length_words(excess: np.ndarray, spell: Callable[[float], str]) -> list[str]:
    across, down = excess
    if across and abs(across - down) <= 0.1 * abs(across):
        return [f"{spell(abs(excess.mean()))} too {'large' if across > 0 else 'small'} each way"]
    words = zip(excess, (("narrow", "wide"), ("short", "tall")), strict=True)
    return [f"{spell(abs(each))} too {pair[int(each > 0)]}" for each, pair in words if each]


def _pairs(trial: Trial, is_in: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Predicted and true boxes, where an object of the chosen images has a prediction of its class."""
    table, objects = trial.table, trial.distribution.objects
    rows = np.flatnonzero(objects & (table.true_class == table.predicted_class) & is_in[table.image])
    rows = rows[~trial.dataset.objects.groups[table.object[rows]]]
    rows, dataset = rows[:: len(rows) // _MOST_PAIRS + 1], trial.dataset
    return dataset.predictions.box[table.prediction[rows]], dataset.objects.box[table.object[rows]]


def _moved(box: np.ndarray, terms: np.ndarray) -> np.ndarray:
    scale, pad, shift, stretch, offset = terms
    length = box[:, 2:]
    centre = stretch * (box[:, :2] + length / 2) + shift * length + offset
    length = np.maximum(scale * length + pad, 0.1 * length)  # a pad never swallows a small box
    return np.hstack([centre - length / 2, length])


def _fit(predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    """The best of three corrections: by shares of the box, by fixed lengths, or by shares of the image."""
    unchanged = np.repeat(_AS_IT_IS[:, None], 2, axis=1)
    if len(true) < 2:
        return unchanged

    def merit(terms: np.ndarray) -> float:
        return float(box_iou(_moved(predicted, terms), true).mean())

    length, centre = predicted[:, 2:], predicted[:, :2] + predicted[:, 2:] / 2
    true_centre, ratio = true[:, :2] + true[:, 2:] / 2, np.median(true[:, 2:] / length, axis=0)
    one, zero = np.ones(2), np.zeros(2)
    forms = [
        [ratio, zero, np.median((true_centre - centre) / length, axis=0), one, zero],
        [one, np.median(true[:, 2:] - length, axis=0), zero, one, np.median(true_centre - centre, axis=0)],
    ]
    stretch = _slope(centre, true_centre)
    forms.append([stretch, zero, zero, stretch, np.median(true_centre - stretch * centre, axis=0)])
    best, to_beat = unchanged, merit(unchanged) + _LEAST_IOU_GAIN
    for terms in (np.vectorize(lambda value: float(f"{value:.4g}"))(form) for form in forms):
        if (reached := merit(terms)) > to_beat:
            best, to_beat = terms, reached + _LEAST_IOU_GAIN / 2
    for place in zip(*np.nonzero(best != unchanged), strict=True):  # what is only noise goes unsaid
        simpler = best.copy()
        simpler[place] = unchanged[place]
        if merit(simpler) > merit(best) - _LEAST_IOU_GAIN / 4:
            best = simpler
    return best


def _slope(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each column, the median slope between points that lie half the data apart."""
    order, half = np.argsort(x, axis=0), len(x) // 2
    run, rise = (
        (ordered := np.take_along_axis(each, order, axis=0))[-half:] - ordered[:half] for each in (x, y)
    )
    return np.median(np.divide(rise, run, out=np.ones(run.shape), where=run > 0), axis=0)


def _ap_gain(trial: Trial, after: Overlaps) -> Gain:
    """With an interval from random halves of the groups, as in a comparison of two models."""
    sides, distribution = [ap_of(each) for each in (trial.matches.overlaps, after)], trial.distribution

    def gain(images: np.ndarray) -> float:
        before, now = (defined_mean(each(images, distribution.classes)) for each in sides)
        return (now or 0) - (before or 0)

    halves = np.random.default_rng(0).random((_RESAMPLES, len(trial.groups))) < 0.5
    resampled = on_all_cores(gain, (distribution.images & half[trial.groups.of_image] for half in halves))
    freedom = min(_RESAMPLES, len(trial.present)) - 1
    return Gain.around(gain(distribution.images), float(np.std(resampled, ddof=1)), freedom)
