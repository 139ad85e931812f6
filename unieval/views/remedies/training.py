"""Each cause's and class's share of the training set, beside its score."""

from typing import Any

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.training import VERDICTS, TrainingSet, ordered_classes, summary
from unieval.analysis.wording import NOT_APPLICABLE, is_undefined, percent
from unieval.core.conditions import OBJECTS, Conditions, one_of
from unieval.views.common.markup import Markup, muted, tag
from unieval.views.common.table import Row, table, text

TITLE = "Rare or hard?", "What the model is weak on, against how much of it the training set has."
_MOST_CLASSES = 100


def training_tables(distribution: Distribution, training: TrainingSet, *, clickable: bool) -> Markup:
    def row(
        name: str, values: dict[Any, Any], count: int, scores: list[float], conditions: Conditions
    ) -> Row:
        trained, verdict = values["training_count"], values["verdict"]
        cells = [
            text(name),
            tag("span", verdict.capitalize(), tip=VERDICTS.get(verdict)),
            NOT_APPLICABLE if is_undefined(trained) else f"{trained:,.0f}",
            percent(values["training_share"]),
            percent(values["test_share"]),
            tag("span.open" if clickable else "span", f"{count:,}"),
            *map(percent, scores),
        ]
        return Row(cells, conditions if clickable else None, name)

    shared = "Verdict", "In training", "Share of training", "Share of test", "Tested"

    causes = [
        row(each["rule"], each, each["count"], [each["observed"]], each["conditions"])
        for each in training.causes.to_dict("records")
    ]
    ordered = ordered_classes(training)
    classes = [
        row(
            str(name),
            each,
            each["objects"],
            [each["recall"], each["precision"]],
            (one_of("true_class", str(name)), OBJECTS),
        )
        for name, each in ordered.head(_MOST_CLASSES).to_dict("index").items()
    ]
    used = {*training.causes["verdict"], *training.classes["verdict"]}
    keys = [f"{name.capitalize()}: {meaning}" for name, meaning in VERDICTS.items() if name in used]
    keys.append("A class is weak if its recall or precision is clearly worse than the causes predict.")
    if len(ordered) > _MOST_CLASSES:
        keys.append(f"These are the first {_MOST_CLASSES} of {len(ordered):,} classes.")
    return tag(
        "div.training",
        tag("p", summary(distribution, training)),
        table(["Cause", *shared, "Right"], causes) if causes else None,
        table(["Class", *shared, "Recall", "Precision"], classes),
        tag("div.legend", map(muted, keys)),
    )
