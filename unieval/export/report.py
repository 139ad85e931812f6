"""What goes in a report, and in which order."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from unieval.analysis import metrics as scoring
from unieval.analysis.causes.diagnosis import Diagnosis
from unieval.analysis.causes.profile import cause_profile
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import outcome_counts
from unieval.analysis.findings import findings
from unieval.analysis.groups import groups_of
from unieval.analysis.matrix.options import MatrixOptions, Mode
from unieval.analysis.matrix.table import class_ap, table
from unieval.analysis.matrix.tree import class_tree
from unieval.analysis.metrics import Metrics, curves
from unieval.analysis.subsets.search import findings as leading
from unieval.core.errors import InputError
from unieval.core.reading import Note
from unieval.views.common import charts
from unieval.views.common.markup import Markup, join, tag
from unieval.views.comparison.differences import caveats
from unieval.views.findings.cards import captioned_examples, cards
from unieval.views.findings.profile import profile_chart
from unieval.views.matrix import matrix_html
from unieval.views.overview import headline
from unieval.views.overview.classes import class_table
from unieval.views.overview.protocol import panels
from unieval.views.report import document
from unieval.views.report.document import Section
from unieval.views.shapes.panel import PANELS
from unieval.views.subsets.summary import top_subsets

_MOST_CLASSES, _PICTURED_SUBSETS = 100, 4
_MATRICES = {
    "confusion": (
        "Which classes are mixed up",
        "Rows are the true classes, and columns what the model said.",
    ),
    "size": (
        "Whether it gets the size right",
        "Each pie splits a cell by whether predictions are larger or smaller than the truth.",
    ),
    "direction": ("Whether it gets the place right", "Arrows show where predictions lie from the truth."),
}


def check_destination(path: str | os.PathLike[str]) -> None:
    """Refuses, before the work that may take minutes, a name that the report could not be written to."""
    if Path(path).suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(f"A report is a web page, so end {path} in .html. A browser prints it to PDF.")
    target = Path(path).expanduser().resolve()
    is_device = target.exists() and not target.is_file() and not target.is_dir()
    if target.is_dir():
        cause = "it is a folder"
    elif not target.parent.is_dir():
        cause = "its folder does not exist"
    elif not os.access(target if is_device else target.parent, os.W_OK):
        cause = "you may not write there"
    else:
        return
    raise InputError(f"Could not write {path}: {cause}. Choose another place for it.")


class Compared(NamedTuple):
    names: tuple[str, str]
    baseline_metrics: Metrics
    notes: Sequence[Note]  # on the new model's files
    markup: Markup


def report_html(
    distribution: Distribution,
    title: str,
    notes: Sequence[Note],
    diagnosis: Diagnosis,
    others: Iterable[Compared],
    next_steps: Iterable[Section] = (),
) -> str:
    metrics, costs = scoring.metrics(distribution), scoring.error_costs(distribution)
    sections = [
        Section("", "", headline.headline(metrics, distribution.dataset)),
        Section(
            "What stands out",
            groups_of(distribution.table.matches).note,
            cards(distribution, findings(distribution, diagnosis, costs), clickable=False),
            "long",
        ),
        *next_steps,
        *(_comparison(each, metrics) for each in others),
        *_details(distribution, diagnosis, metrics, costs),
    ]
    return document.page(title, distribution, metrics, notes, sections)


def _comparison(compared: Compared, metrics: Metrics) -> Section:
    """`metrics` are the baseline's in the rest of the report."""
    baseline, new = compared.names
    said = [f"Check the files of {new}. {note.finding}" for note in compared.notes if note.is_alert]
    if compared.baseline_metrics != metrics:
        said = [
            f"The numbers of {baseline} in this section differ from those in the rest of the report.",
            *said,
        ]
    return Section(f"{new} against {baseline}", "", caveats(said) + compared.markup, "long")


def _subsets(distribution: Distribution, diagnosis: Diagnosis) -> Markup:
    """The table, the rate along each cause, then pictures of the first few that nothing explains."""
    rules = diagnosis.rules
    shown = leading(rules[rules["explained_by"].isna()]).head(_PICTURED_SUBSETS)
    along = (cause_profile(distribution, each) for each in diagnosis.causes)
    profiles = tag("div.profiles", (profile_chart(distribution, each) for each in along))
    return (
        top_subsets(rules, distribution.dataset.task)
        + profiles
        + join(
            captioned_examples(distribution, rule, conditions)
            for rule, conditions in zip(shown["rule"], shown["conditions"], strict=True)
        )
    )


def _details(
    distribution: Distribution, diagnosis: Diagnosis, metrics: Metrics, costs: Metrics
) -> Iterator[Section]:
    task, iou = distribution.dataset.task, distribution.table.matches.settings.iou
    yield Section(
        "Weak subsets",
        "The subsets of the data with the most errors beyond what is usual.",
        _subsets(distribution, diagnosis),
        "long",
    )
    outcomes = headline.outcomes(
        distribution.dataset.task,
        outcome_counts(distribution),
        costs,
        scoring.costed_errors(distribution),
        iou,
    )
    yield Section("Outcomes", "", outcomes)
    yield from (Section(each.title, each.help, each.markup) for each in panels(distribution))
    tree, ap = class_tree(distribution), class_ap(distribution)
    if panel := PANELS.get(task.shapes):
        yield Section(panel.title, panel.help, panel.draw(distribution))
    for mode in task.modes:
        yield Section(
            *_MATRICES[mode], matrix_html(table(distribution, MatrixOptions(mode=cast(Mode, mode)), tree, ap))
        )

    figures = charts.by_confidence(distribution)
    if lines := curves.precision_recall(distribution):
        figures["precision_recall"] = charts.precision_recall(lines)
    if lines := curves.roc(distribution):
        figures["roc"] = charts.roc(lines)
    yield from (document.chart(*charts.TITLES[name], figure) for name, figure in figures.items())

    classes = scoring.class_table(distribution).query("objects + predictions > 0")
    classes = classes.sort_values(["f1", "recall", "precision"])
    part = (
        f"The weakest {_MOST_CLASSES} of {len(classes):,}."
        if len(classes) > _MOST_CLASSES
        else "Weakest first."
    )
    yield Section("Classes", part, class_table(classes.head(_MOST_CLASSES), task), "long")
    yield Section("All metrics", "", headline.all_metrics(metrics, task))
