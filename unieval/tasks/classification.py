"""One label an image."""

from unieval.analysis.label_issues.evidence import about_classes
from unieval.analysis.metrics.classification import Classification
from unieval.core.task import Task
from unieval.geometry.whole_images import WholeImages

TASK = Task(
    name="classification",
    title="Classification",
    noun="image",
    shapes=WholeImages,
    is_single_label=True,
    protocols=(Classification,),
    headline=("accuracy", "macro_f1", "top5_accuracy", "roc_auc", "ece"),
    outcomes=("correct", "classification", "missed"),
    outcome_help={
        "correct": "The image gets its true class.",
        "classification": "The image gets another class.",
        "missed": "The image has no prediction that reaches the threshold.",
    },
    modes=("confusion",),
    label_evidence=about_classes,
)
