"""Every prediction's outcome and partner. These hold at any confidence threshold."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from unieval.cache.derived import derived, follows
from unieval.core.dataset import Dataset
from unieval.core.outcomes import Outcome
from unieval.core.settings import Settings
from unieval.core.threshold import shortest_threshold
from unieval.matching.arrays import count, count_before, first_of_each, starts_run
from unieval.matching.greedy import ALMOST_ONE, claim_then_ignore
from unieval.matching.overlaps import Overlaps, find_overlaps
from unieval.matching.partners import choose_partners, error_kind, first_rule

LEADING_OUTCOMES = (Outcome.CORRECT, Outcome.LOCATION, Outcome.CLASSIFICATION)


@dataclass(frozen=True, eq=False)
class Matches:
    """One value a prediction, by rank."""

    overlaps: Overlaps
    settings: Settings
    outcome: np.ndarray
    partner: np.ndarray  # the object's row, or -1
    iou: np.ndarray  # NaN with no partner

    @property
    def dataset(self) -> Dataset:
        return self.overlaps.dataset

    @cached_property
    def contenders(self) -> np.ndarray:
        """For each of LEADING_OUTCOMES and each object, the best rank; past the last rank if it has none."""
        return self.contenders_among(np.True_)

    def contenders_among(self, is_kept: np.ndarray | np.bool) -> np.ndarray:
        ranks = (np.flatnonzero((self.outcome == outcome) & is_kept) for outcome in LEADING_OUTCOMES)
        size = len(self.dataset.objects)
        return np.stack([first_of_each(self.partner[rank], rank, size, len(self.outcome)) for rank in ranks])

    def kept_at(self, confidence: float) -> int:
        """How many predictions reach the threshold. Without scores, all do."""
        score = self.overlaps.score
        return len(self.outcome) - (0 if score is None else int(np.searchsorted(score[::-1], confidence)))

    @cached_property
    def best_confidence(self) -> float:
        """The threshold with the best overall F1, in as few digits as keep the same predictions."""
        score = self.overlaps.score
        correct = np.flatnonzero(self.outcome == Outcome.CORRECT)
        if score is None or not len(correct) or self.dataset.task.is_single_label:
            return 0.0
        # F1 only rises at a correct prediction, and a threshold cannot part equal scores.
        cuts = score[correct][starts_run(score[correct])]
        kept = len(score) - np.searchsorted(score[::-1], cuts)
        objects, weight = self.dataset.objects, self.dataset.predictions.weight
        weight = None if weight is None else weight[self.overlaps.order]
        ignored = count_before(np.flatnonzero(self.outcome == Outcome.IGNORED), kept, weight)
        counted = (kept if weight is None else weight.cumsum()[kept - 1]) - ignored
        f1 = count_before(correct, kept, weight) / (counted + count(~objects.ignored, objects.weight))
        best = int(np.argmax(f1))
        return shortest_threshold(cuts[best], score[kept[best]] if kept[best] < len(score) else -1)


def match(dataset: Dataset, settings: Settings, known: Overlaps | None = None) -> Matches:
    """Match a dataset, reusing overlaps that are `known` if they reach low enough."""
    if known is not None:
        return _match(dataset, settings, known)
    matches = derived(dataset, repr(settings), partial(_match, dataset, settings, None), (dataset, settings))
    follows(matches.overlaps, dataset, f"overlaps from {matches.overlaps.floor!r}")
    return matches


def _match(dataset: Dataset, settings: Settings, known: Overlaps | None) -> Matches:
    threshold = min(settings.iou, ALMOST_ONE)
    least = min(settings.min_overlap, threshold)
    overlaps = known if known is not None and known.floor <= least else find_overlaps(dataset, least)
    if dataset.task.given_pairs:
        given = dataset.task.given_pairs(dataset)[1][overlaps.order].astype(np.int8)
        return Matches(overlaps, settings, given, overlaps.object, overlaps.iou)
    ignored_object = dataset.objects.ignored

    hits, ignores = _claim(overlaps, threshold)

    outcome = np.full(len(overlaps.order), Outcome.BACKGROUND, np.int8)
    outcome[overlaps.unjudged] = Outcome.IGNORED
    outcome[overlaps.rank[hits]] = Outcome.CORRECT
    outcome[overlaps.rank[ignores]] = Outcome.IGNORED

    is_wrong = (outcome == Outcome.BACKGROUND)[overlaps.rank]
    candidates = np.flatnonzero(is_wrong & (overlaps.iou >= least) & ~ignored_object[overlaps.object])
    if dataset.objects.group_of is not None:  # Whatever else lies within a group is not mistaken for it.
        in_group = dataset.objects.group_of[overlaps.object[candidates]]
        candidates = candidates[overlaps.same_class[candidates] | ~in_group]
    if settings.pairing == "tide":
        candidates = first_rule(overlaps, candidates, threshold)
    errors = choose_partners(overlaps, candidates, hits, settings)
    outcome[overlaps.rank[errors]] = error_kind(overlaps, errors, threshold)

    paired = np.concatenate([hits, ignores, errors])
    partner, iou = np.full(len(outcome), -1, np.int32), np.full(len(outcome), np.nan)
    partner[overlaps.rank[paired]] = overlaps.object[paired]
    iou[overlaps.rank[paired]] = overlaps.iou[paired]
    return Matches(overlaps, settings, outcome, partner, iou)


def _claim(overlaps: Overlaps, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """The overlaps that are hits, and those whose prediction is ignored."""
    if claim := overlaps.dataset.task.own_claim:
        return claim(overlaps, threshold)
    own = overlaps.by_preference
    own = own[overlaps.iou[own] >= threshold]
    lanes = np.ones(len(own), bool)
    is_hit, is_ignored = claim_then_ignore(overlaps, own, lanes, overlaps.dataset.objects.ignored)
    return own[is_hit], own[is_ignored]
