"""Each keypoint's errors, on a skeleton and in a table."""

import numpy as np
import pandas as pd

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.points import POINT_OUTCOMES, keypoints_of, point_errors, variable_of
from unieval.core.conditions import Condition, one_of
from unieval.core.words import counted
from unieval.geometry.keypoints import Keypoints
from unieval.geometry.skeletons import COCO_PERSON
from unieval.views.common.markup import Markup, empty, join, muted, swatch, tag
from unieval.views.common.palette import GREEN, INDIGO, ORANGE, SKY, VERMILION
from unieval.views.common.table import Header, Row, table

_COLOURS = dict(zip(POINT_OUTCOMES, (GREEN, ORANGE, INDIGO, SKY, VERMILION), strict=True))
_MOST_LISTED = 6
_WIDTH, _HEIGHT, _RADIUS = 280, 440, 17
# Facing the viewer: across from the middle, and down. The right side mirrors the left.
_LEFT = ((24, 24), (62, 48), (54, 124), (92, 186), (112, 250), (36, 256), (44, 336), (48, 416))
_PERSON = np.array([(0, 62), *((side * x, y) for x, y in _LEFT for side in (1, -1))]) + np.array([140, 0])


def point_figure(distribution: Distribution) -> Markup:
    """A click on a point, or on a count, sends the conditions that select those objects."""
    counts, true = point_errors(distribution), keypoints_of(distribution.dataset.objects)
    totals = counts.sum()
    if not (total := int(totals.sum())):
        return empty("No object here has a prediction.")
    objects = distribution.table.count(
        distribution.selected & distribution.table.leading & distribution.table.predicted
    )
    shares = ", ".join(f"{count / total:.0%} {name}" for name, count in totals.items())
    points = counted(total, "labelled point")
    said = f"Of {points} on the {counted(objects, 'object')} with a prediction: {shares}."
    return join(tag("p.shape-summary", said), tag("div.points", _skeleton(counts, true), _table(counts)))


def point_facts(distribution: Distribution, row: int) -> dict[str, str]:
    """The points that are not good, by what became of them."""
    names = keypoints_of(distribution.dataset.objects).skeleton.names
    codes = np.array([distribution.column(variable_of(name)).values[row] for name in names])
    facts = {}
    for code, outcome in enumerate(POINT_OUTCOMES):
        if own := [names[at].replace("_", " ") for at in np.flatnonzero(codes == code)]:
            is_listed = code and len(own) <= _MOST_LISTED
            facts[outcome.capitalize()] = ", ".join(own) if is_listed else counted(len(own), "point")
    return facts


def _skeleton(counts: pd.DataFrame, true: Keypoints) -> Markup:
    places = _PERSON if true.skeleton.names == COCO_PERSON.names else _mean_pose(true)
    radius = min(_RADIUS, 80 / len(places) ** 0.5)
    limbs = "".join(
        "M{:.0f} {:.0f}L{:.0f} {:.0f}".format(*places[list(limb)].ravel()) for limb in true.skeleton.limbs
    )
    rings = (
        _ring(str(name), row, place, radius)
        for (name, row), place in zip(counts.iterrows(), places, strict=True)
    )
    return tag("svg.skeleton", tag("path.limbs", d=limbs), rings, viewBox=f"0 0 {_WIDTH} {_HEIGHT}")


def _mean_pose(true: Keypoints) -> np.ndarray:
    """Each point's mean place in its box, spread over the figure."""
    is_labelled = true.visibility[..., None] > 0
    within = (true.points - true.box[:, None, :2]) / np.maximum(true.box[:, None, 2:], 1)
    mean = (np.where(is_labelled, within, 0).sum(axis=0) + 0.5) / (is_labelled.sum(axis=0) + 1)
    spread = (mean - mean.min(axis=0) + 0.01) / (np.ptp(mean, axis=0) + 0.02)
    return _RADIUS + 4 + spread * (np.array([_WIDTH, _HEIGHT]) - 2 * _RADIUS - 8)


def _ring(name: str, counts: pd.Series, place: np.ndarray, radius: float) -> Markup:
    total, circle = int(counts.sum()), {"r": round(radius * 0.82, 1), "pathLength": 100}
    shares = 100 * counts / max(total, 1)
    arcs = (
        tag(
            "circle.arc",
            stroke=_COLOURS[str(outcome)],
            stroke_width=round(radius * 0.36, 1),
            stroke_dasharray=f"0 {start:.1f} {share:.1f} 100",
            **circle,
        )
        for (outcome, share), start in zip(shares.items(), shares.cumsum() - shares, strict=True)
        if share
    )
    wrong = total - int(counts["good"])
    lines = (f"{count:,} {outcome}" for outcome, count in counts.items() if count)
    click = [f"Click for the {wrong:,} where it is not good."] * bool(wrong)
    return tag(
        "g.ring",
        tag("circle.hub", r=round(radius, 1)),
        arcs,
        tag("text", f"{shares['good']:.0f}" if total else "–", font_size=round(radius * 0.66, 1)),
        transform=f"translate({place[0]:.0f} {place[1]:.0f})",
        sends=[Condition(variable_of(name), ("good",), exclude=True)] if wrong else None,
        tip="\n".join([_title(name), *lines, *click]),
    )


def _table(counts: pd.DataFrame) -> Markup:
    headers = [Header("Point"), Header("% good", "Also the number in each ring.")]
    headers += [
        Header(swatch(_COLOURS[name]) + name.capitalize(), help) for name, help in POINT_OUTCOMES.items()
    ]
    rows = []
    for name, row in counts.iterrows():
        good = f"{row['good'] / row.sum():.0%}" if row.any() else "–"
        links = (_count(str(name), str(outcome), count) for outcome, count in row.items())
        rows.append(Row([_title(str(name)), good, *links]))
    return table(headers, rows)


def _count(point: str, outcome: str, count: int) -> Markup:
    sends = [one_of(variable_of(point), outcome)]
    return tag("span.count-link", f"{count:,}", sends=sends) if count else muted("0")


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()
