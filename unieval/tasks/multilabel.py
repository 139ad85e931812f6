"""Any number of labels an image."""

from unieval.analysis.label_issues.label_sets import about_label_sets
from unieval.analysis.metrics.multilabel import Multilabel
from unieval.core.task import Task
from unieval.geometry.tags import Tags

TASK = Task(
    name="multilabel",
    title="Several labels",
    noun="label",
    shapes=Tags,
    is_multilabel=True,
    protocols=(Multilabel,),
    headline=("mAP", "micro_recall", "micro_precision", "micro_f1", "macro_f1", "subset_accuracy"),
    outcomes=("correct", "classification", "background", "missed"),
    outcome_help={
        "correct": "A label that the image has, and gets.",
        "classification": "A label that the image does not have, in place of one that it has.",
        "background": "A label that the image gets, but does not have.",
        "missed": "A label that the image has, but does not get.",
    },
    modes=("confusion",),
    label_evidence=about_label_sets,
)
