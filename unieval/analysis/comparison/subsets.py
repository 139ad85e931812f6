"""Where one model is worse than the other, or better: rules on objects, then rules on predictions."""

from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd

from unieval.analysis.comparison.differences import Differences
from unieval.analysis.comparison.regressions import lost_objects, wrong_predictions
from unieval.analysis.comparison.verdict import Direction, class_directions, class_metric
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import share
from unieval.analysis.subsets.search import CLASS
from unieval.analysis.subsets.settings import SubsetSettings
from unieval.core.conditions import Conditions, Value

Way = Literal["worse", "better"]

_COLUMNS = (
    *("rule", "side", "errors_a", "errors_b", "objects", "recall_a", "recall_b", "difference"),
    *("broken", "fixed", "clear", "significant", "q_value"),
    *("cause", "explained_by", "class_verdict", "folded_under", "conditions"),
)
_SWAPPED = {"errors_a": "errors_b", "errors_b": "errors_a", "broken": "fixed", "fixed": "broken"}


def changed_subsets(
    a: Distribution,
    b: Distribution,
    differences: Differences,
    way: Way,
    attributes: Sequence[str],
    settings: SubsetSettings,
) -> pd.DataFrame:
    """Each class that `differences` finds clearly changed that way is among the clear rules."""
    stronger, weaker = (a, b) if way == "worse" else (b, a)
    directions: dict[Any, Direction] = class_directions(differences)
    classes = {name for name, direction in directions.items() if direction == way}
    # A classifier's wrong prediction is its image's error again, but for the class that it names.
    of_predictions = [name for name in attributes if name == CLASS or not a.dataset.task.has_mirrored_errors]
    sides = {
        "objects": lost_objects(stronger, weaker, attributes, settings, classes),
        "predictions": wrong_predictions(stronger, weaker, of_predictions, settings),
    }
    rules = pd.concat([frame.assign(side=side) for side, frame in sides.items()], ignore_index=True)
    rules = rules if way == "worse" else rules.rename(columns=_SWAPPED)
    objects = rules["objects"].to_numpy(float)
    rules = rules.assign(
        recall_a=share(objects - rules["errors_a"], objects),
        recall_b=share(objects - rules["errors_b"], objects),
        difference=share(rules["errors_a"] - rules["errors_b"], objects),
        class_verdict=pd.Series(
            [directions.get(_class_alone(each)) for each in rules["conditions"]], dtype=object
        ),
    )
    rules = rules.astype(dict.fromkeys(("objects", "broken", "fixed"), "Int64"))[list(_COLUMNS)]
    rules.attrs = sides["objects"].attrs | {"direction": way, "class_metric": class_metric(differences)}
    return rules


def _class_alone(conditions: Conditions) -> Value:
    first, *others = conditions
    is_class = not others and first.variable in ("true_class", "predicted_class")
    return first.values[0] if is_class and first.values else None


def added_errors(rules: pd.DataFrame) -> pd.Series:
    """How many more errors the weaker model makes under each rule."""
    return (rules["errors_b"] - rules["errors_a"]) * (1 if rules.attrs["direction"] == "worse" else -1)


def leading(rules: pd.DataFrame) -> pd.DataFrame:
    """The clear rules that no better rule explains."""
    return rules[rules["clear"] & rules["folded_under"].isna()]
