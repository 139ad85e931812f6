"""In place of pictures: which classes some pairs are of, and which files to look up."""

from collections.abc import Callable

import numpy as np

from unieval.analysis.distribution.joint import Distribution
from unieval.views.common.markup import Markup, muted, tag
from unieval.views.common.tiles import class_names

_LINES = 4


def breakdown(shown: Distribution) -> Markup:
    table, rows = shown.table, shown.members
    dataset = table.dataset
    width = len(dataset.classes) + 1
    true, predicted = (side[rows].astype(np.int64) for side in (table.true_class, table.predicted_class))
    # Missed, loose and spurious cars are all of one class. Only a confusion is of two.
    classes = np.where(true < 0, predicted, true) * width + np.where(predicted < 0, true, predicted)

    def commonest(title: str, keys: np.ndarray, name_of: Callable[[int], str]) -> Markup:
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        counts = table.count_by(group, rows)
        lines = (
            _line(name_of(rows[first[at]]), int(counts[at]), counts.max())
            for at in np.argsort(-counts, kind="stable")[:_LINES]
        )
        return tag("div", muted(title), lines)

    def of_class(row: int) -> str:
        return " → ".join(dict.fromkeys(filter(None, class_names(table, row))))

    return tag(
        "div.breakdown",
        commonest("Commonest classes", classes, of_class),
        commonest("Images to look up", table.image[rows], lambda row: dataset.images.names[table.image[row]]),
    )


def _line(name: str, count: int, most: int) -> Markup:
    if most == 1:
        return tag("div.line", tag("span", name, tip=name))
    return tag(
        "div.line", tag("span", name, tip=name), tag("b", f"{count:,}"), style=f"--share:{count / most:.0%}"
    )
