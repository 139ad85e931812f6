"""Objects as upright boxes."""

from unieval.analysis.distribution.variables import shape_variables
from unieval.analysis.label_issues.shapes import about_shapes
from unieval.analysis.metrics.coco import Coco
from unieval.analysis.metrics.rates import Rates
from unieval.analysis.metrics.voc import Voc
from unieval.core.task import Task
from unieval.geometry.boxes import Boxes

TASK = Task(
    name="detection",
    title="Boxes",
    shapes=Boxes,
    protocols=(Coco, Rates, Voc),
    headline=("recall", "precision", "f1", "AP", "AP50", "VOC_AP"),
    variables=(shape_variables,),
    label_evidence=about_shapes,
    can_redraw=True,
)
