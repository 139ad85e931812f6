"""What a task can do, and the rules that it is scored by. `unieval/tasks/` has a module for each task."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from unieval.core.outcomes import OUTCOME_HELP, OUTCOMES
from unieval.core.shapes import Shapes


@dataclass(frozen=True)
class Metric:
    title: str
    help: str
    gloss: str = ""  # a few words under its number in the headline
    precedence: int = 0  # comparisons show those that have one, and the highest decides
    lower_is_better: bool = False
    is_share: bool = True  # shown as a percentage
    span: float = 1  # from its lowest possible value to its highest
    is_counted: bool = False  # made of counts of right and wrong, rather than of a ranking or of scores
    needs_scores: bool = True


class ScoringRules:
    """The half of a `ScoringProtocol` that matching needs. Its methods take a `Dataset`."""

    NAME: ClassVar[str] = ""  # by which the option `protocol` chooses it, if it can
    TITLE: ClassVar[str] = ""  # what the Data page and the report call it, unless it is only plain counts
    METRICS: ClassVar[Mapping[str, Metric]]
    CLASS_METRICS: ClassVar[Mapping[str, Metric]] = {}  # those that only classes have
    HAS_AP: ClassVar[bool] = False  # it ranks predicted shapes, so there are curves and costs of errors
    HAS_ALL_POINTS: ClassVar[bool] = False  # its AP is the whole area under the curve, not 101 points of it
    HAS_CLASS_CAP: ClassVar[bool] = True  # COCO's cap on the predictions for an image and class holds
    # If it does not match by COCO's rule: from `Overlaps` and an IoU, to the hits and the ignored among them.
    CLAIM: ClassVar[Callable[..., tuple[np.ndarray, np.ndarray]] | None] = None

    @staticmethod
    def applies_to(dataset: Any) -> bool:
        """Whether it is in force for a dataset whose task lists it."""
        return True

    @staticmethod
    def left_out(dataset: Any) -> np.ndarray | bool:
        """Whether each prediction goes unjudged, and cannot find an object either."""
        return False

    @staticmethod
    def excused(dataset: Any) -> np.ndarray | bool:
        """Whether each prediction goes unjudged unless it is correct."""
        return False

    @staticmethod
    def reasons(dataset: Any) -> dict[str, np.ndarray]:
        """The predictions that are left out or excused, by the reason. The first that holds is told."""
        return {}

    @staticmethod
    def ranked_hits(overlaps: Any) -> Callable[..., tuple[np.ndarray, ...]] | None:
        """With `CLAIM`: from whether each image and each class counts, to what `all_point_ap` takes."""
        return None


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    """Code asks what a task can do, never which it is."""

    name: str  # in options, links and `Evaluation.task`
    title: str
    noun: str = "object"  # what the truth is made of
    shapes: type[Shapes]
    is_single_label: bool = False  # an image has one label and one prediction at most
    is_multilabel: bool = False  # an image has each class as a label, or has it not
    is_dense: bool = False  # every pixel has a class, so a row is some pixels and no object
    # Where the files leave nothing to match: from a `Dataset`, each prediction's object and outcome.
    given_pairs: Callable[..., tuple[np.ndarray, np.ndarray]] | None = None
    protocols: tuple[type[ScoringRules], ...]
    cap: int = 100  # the most predictions that COCO's numbers count for an image and class
    headline: tuple[str, ...]  # the metrics that lead, where they apply
    outcomes: tuple[str, ...] = OUTCOMES
    outcome_help: Mapping[str, str] = field(default_factory=dict)  # where the usual words do not fit
    modes: tuple[str, ...] = ("confusion", "size", "direction")  # of the matrix
    variables: tuple[Callable[..., list[Any]], ...] = ()  # each takes a `Dataset`, and gives `Variable`s
    pair_columns: tuple[str, ...] = ()  # those of its variables that `pairs` has beyond the usual
    label_evidence: Callable[..., Any] | None  # takes `Overlaps`, and gives `Evidence`
    can_redraw: bool = False  # a label fix can hold one of its shapes

    @property
    def protocol(self) -> str:
        """Its name for the option `protocol`; empty if there is none to choose."""
        return next((each.NAME for each in self.protocols if each.NAME), "")

    @property
    def own_claim(self) -> Callable[[Any, float], tuple[np.ndarray, np.ndarray]] | None:
        return next((each.CLAIM for each in self.protocols if each.CLAIM), None)

    @property
    def has_class_cap(self) -> bool:
        return self.has_ap and all(each.HAS_CLASS_CAP for each in self.protocols)

    @property
    def has_all_points(self) -> bool:
        return any(each.HAS_ALL_POINTS for each in self.protocols)

    @property
    def has_ap(self) -> bool:
        return any(each.HAS_AP for each in self.protocols)

    @property
    def has_shapes(self) -> bool:
        """Whether objects have a place in their image."""
        return self.shapes.IS_LOCATED

    @property
    def has_objects(self) -> bool:
        """Whether there are separate shapes, which match by their similarity and fit in a COCO file."""
        return self.has_shapes and not self.is_dense

    @property
    def has_mirrored_errors(self) -> bool:
        """Whether a wrong prediction is its truth's error over again, so that it counts only once."""
        return self.is_single_label or self.is_dense

    @property
    def predicted_noun(self) -> str:
        return f"predicted {self.noun}" if self.is_dense else "prediction"

    @property
    def unit(self) -> str:
        """What a count of the pair table is of."""
        return self.noun if self.is_dense else "pair"

    def help_for(self, outcome: str) -> str:
        return self.outcome_help.get(outcome, OUTCOME_HELP[outcome])
