"""The report's page: sections of the dashboard's own views in one file that needs nothing else."""

import datetime
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs

from unieval.analysis import wording
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import outcome_counts
from unieval.analysis.metrics import RATES, Metrics, metric_of
from unieval.analysis.subsets.measures import EXCESS_HELP
from unieval.core.outcomes import OUTCOME_TITLES
from unieval.core.reading import Note
from unieval.views.common.markup import Markup, stylesheet

_STYLES = (
    "tiles",
    "table",
    "overview",
    "findings",
    "profile",
    "remedies",
    "matrix",
    "comparison",
    "shapes",
    "report",
)


class Section(NamedTuple):
    title: str
    help: str
    markup: Markup
    kind: str = "whole"  # "whole" stays on one printed page, "half" also shares its row, "long" may break


def chart(title: str, help: str, figure: Figure) -> Section:
    figure.update_layout(width=475, plot_bgcolor="white", font_family="system-ui, sans-serif")
    markup = figure.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False})
    return Section(title, help, Markup(markup), "half")  # Plotly's own


def page(
    title: str,
    distribution: Distribution,
    metrics: Metrics,
    notes: Sequence[Note],
    sections: Sequence[Section],
) -> str:
    source = Path(__file__).with_name("document.html.j2").read_text("utf-8")
    return jinja2.Template(source, autoescape=True, trim_blocks=True).render(
        title=title,
        date=datetime.date.today().isoformat(),
        styles=stylesheet(*_STYLES),
        plotly=get_plotlyjs() if any("Plotly.newPlot" in each.markup for each in sections) else "",
        summary=wording.summary(distribution),
        conditions=wording.describe_all(distribution.conditions, distribution.variables),
        notes=notes,
        sections=sections,
        made=_how_made(distribution),
        glossary=_glossary(distribution, metrics),
    )


def _how_made(distribution: Distribution) -> dict[str, str]:
    dataset, table = distribution.dataset, distribution.table
    settings, is_shapes = table.matches.settings, dataset.task.has_objects
    is_best = is_shapes and table.confidence == table.matches.best_confidence
    threshold = f"{table.confidence:g}{', which gives the best F1' if is_best else ''}"
    if table.by_class:
        threshold = ", ".join(
            [*(f"{own:g} for {name}" for name, own in table.by_class), f"otherwise {threshold}"]
        )
    made = {
        "Ground truth": dataset.reading.truth_format,
        "Predictions": dataset.reading.prediction_format,
        **({"Protocol": dataset.protocol_title} if dataset.protocol_title else {}),
        "Confidence threshold": "None: there are no scores"
        if dataset.predictions.score is None
        else threshold,
        "Conditions": wording.describe_all(distribution.conditions, distribution.variables) or "None",
    }
    if is_shapes:
        made[f"{dataset.task.shapes.SIMILARITY} threshold"] = f"{settings.iou:g}"
        made["Pairing of errors"] = (
            f"{settings.pairing}; least overlap {settings.min_overlap:g}; "
            f"weights {settings.class_weight:g} for class and {settings.iou_weight:g} for overlap"
        )
        made["Counted as precise"] = (
            f"An area within a factor of {settings.size_tolerance:.3g}; "
            f"a centre within {settings.shift_tolerance:.1%} of the width and height"
        )
    return made


def _glossary(distribution: Distribution, metrics: Metrics) -> dict[str, str]:
    words = {"Ground truth": "The right answers, against which the model is judged."}
    words["95% interval"] = "Where the true value most likely lies, given that the images are only a sample."
    words["Excess errors"] = EXCESS_HELP
    words |= {
        variable.title: variable.help
        for name in ("confidence", "iou")
        if (variable := distribution.variables.get(name))
    }
    words |= {
        OUTCOME_TITLES[name]: distribution.dataset.task.help_for(name)
        for name in outcome_counts(distribution)
    }
    defined = [name for name, value in metrics.items() if value is not None]
    explained = (metric_of(distribution.dataset.task, name) for name in (*RATES, *defined))
    return words | {metric.title: metric.help for metric in explained}
