"""Everything to say about a model's files: the notes of their reading, and the audit's alerts."""

from weakref import WeakKeyDictionary

from cachetools import cached

from unieval.analysis.metrics.coco_matches import prediction_cap
from unieval.core.reading import Note
from unieval.core.settings import Settings
from unieval.matching.matches import Matches, match
from unieval.readers.audit import Matched, audit


@cached(WeakKeyDictionary(), key=lambda matches: matches.dataset)
def notes_on(matches: Matches) -> tuple[Note, ...]:
    """The alerts first. They are about the files, so no setting, threshold or filter changes them."""
    dataset = matches.dataset
    if matches.settings != Settings():
        matches = match(dataset, Settings(), matches.overlaps)
    is_capped = dataset.task.has_class_cap and dataset.max_predictions is None
    cap = prediction_cap(dataset) if is_capped else None
    notes = [*dataset.reading.notes]
    notes += audit(Matched(dataset, matches.overlaps.order, matches.outcome, matches.partner, cap))
    if is_capped and cap is None:
        notes.append(
            Note(
                f"An image has more than {dataset.task.cap} objects of one class, so COCO's cap of "
                f"{dataset.task.cap} predictions for each image and class is lifted."
            )
        )
    return tuple(sorted(dict.fromkeys(notes), key=lambda note: not note.is_alert))
