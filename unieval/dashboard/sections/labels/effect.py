"""What the fixes add up to: their count, the metrics with them, and the downloads."""

import numpy as np
import streamlit as st

from unieval.analysis.label_issues.correction import Correction
from unieval.analysis.label_issues.fixes import Fix, fixes_in
from unieval.analysis.metrics import Metrics
from unieval.core.dataset import Annotations, Dataset
from unieval.dashboard import state, widgets
from unieval.dashboard.sections.labels import downloads
from unieval.dashboard.sections.labels.review import STYLES, LabelsOptions, Review
from unieval.dashboard.state import caches
from unieval.dashboard.widgets import component
from unieval.evaluation import Evaluation
from unieval.evaluation.labels import truth_has_masks
from unieval.geometry.masks import Masks
from unieval.views.label_issues import lists, words


def draw(review: Review) -> None:
    session, whole = review.session, review.session.whole
    fixes = [fix for fix in fixes_in(review.accepted) if fix.kind != "flag"]
    st.text("\n".join(words.progress(session.run.decisions)))
    as_masks = _asks_for_boxes_as_masks(whole, fixes)
    after, unpredicted = (
        _with_fixes(whole, tuple(fix.key for fix in fixes), as_masks) if fixes else (None, [])
    )
    component.show(lists.effect(_as_given(whole), after), *STYLES, key="label-effect")
    if unpredicted:
        st.text(words.never_predicted(unpredicted, whole.dataset))
    st.caption("On all images. Fixes that came from the model favour it.")
    downloads.controls(session, review.accepted, as_masks)


@caches.analysis("Measuring")
def _as_given(evaluation: Evaluation) -> Metrics:
    return evaluation.metrics()


@caches.analysis("Measuring")
def _with_fixes(
    evaluation: Evaluation, accepted: tuple[str, ...], boxes_as_masks: bool
) -> tuple[Metrics, list[str]]:
    """The metrics, and the classes that get their first labels and that the model never predicts."""
    corrected = evaluation.corrected(accepted, boxes_as_masks=boxes_as_masks).evaluation
    before, after = evaluation.dataset, corrected.dataset
    known = _classes(before, before.objects) | _classes(after, after.predictions)
    return corrected.metrics(), sorted(_classes(after, after.objects) - known)


def _classes(dataset: Dataset, side: Annotations) -> set[str]:
    return {dataset.classes.names[label] for label in np.flatnonzero(np.bincount(side.label))}


@caches.analysis("Reading the truth")
def _has_masks(evaluation: Evaluation) -> bool:
    return truth_has_masks(evaluation.dataset)


def _asks_for_boxes_as_masks(whole: Evaluation, fixes: list[Fix]) -> bool:
    """Offer the choice only where it matters: a label without a mask joins labels that have them."""
    if all(fix.kind != "missing_object" or fix.new_mask for fix in fixes) or not _has_masks(whole):
        return False
    count = sum(fix.new_mask is None for fix in Correction.of(whole.dataset, fixes, True).added)
    if not count:
        return False
    chosen = state.options(LabelsOptions).boxes_as_masks
    st.caption(words.without_masks(count, whole.dataset.task.shapes is Masks, chosen))
    widgets.option(st.checkbox, "Use boxes as masks", of=LabelsOptions, field="boxes_as_masks")
    return chosen
