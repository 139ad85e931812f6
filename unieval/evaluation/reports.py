"""The report and the brief, as files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from unieval.analysis.thresholds.equal_precision import USUAL_PRECISION
from unieval.core.errors import InputError
from unieval.core.progress import Progress, silent
from unieval.core.words import counted
from unieval.evaluation.brief.contents import brief_html
from unieval.evaluation.comparison import Comparison, compare
from unieval.evaluation.equal_precision import promising
from unieval.evaluation.history import History, history_of
from unieval.evaluation.improvements import Improvements
from unieval.export import report
from unieval.export.next_steps import next_steps
from unieval.export.selection import protect_inputs, write_file


def write_report(
    path: str | PathLike[str],
    evaluation: Improvements,
    name: str,
    others: Mapping[str, Improvements],
    *,
    brief: bool,
    precision: float | None,
    shared_images: bool,
    progress: Progress,
) -> Path:
    if not isinstance(others, Mapping) or not all(
        isinstance(each, type(evaluation)) for each in others.values()
    ):
        raise InputError('others maps a name to each evaluation, as in {"new": other}.')
    protect_inputs(path, evaluation.dataset, *(each.dataset for each in others.values()))
    report.check_destination(path)
    if brief and len(others) > 1:
        if name in others:
            raise InputError(f"Two models are named {name!r}. Give this one another `name`.")
        models = {name: evaluation, **others}
        found = history_of(list(models), models.__getitem__, {}, USUAL_PRECISION, progress)
        return write_brief_of(path, found, precision)
    comparisons = [
        compare(evaluation, other, names=(name, its), shared_images=shared_images, progress=progress)
        for its, other in others.items()
    ]
    notes = []
    if precision is not None:
        comparisons = [each.at_precision(precision) for each in comparisons]
        (evaluation,), said = promising([name], [evaluation], precision)
        notes = [] if comparisons else [said]
    if brief:
        return write_file(path, brief_html(evaluation, name, *comparisons[:1], notes=notes).encode())
    return write_file(path, report_html(evaluation, name, comparisons, progress).encode())


def report_html(
    evaluation: Improvements, title: str, others: Sequence[Comparison[Any]] = (), progress: Progress = silent
) -> str:
    diagnosis, pairs = evaluation.diagnosis(progress=progress), evaluation.distribution
    progress("Drawing the report", 0.7)
    sections = (
        report.Compared(each.names, each.a.metrics(), each.b.reading_notes, each.markup()) for each in others
    )
    training = evaluation.training() if evaluation.dataset.training else None
    steps = next_steps(pairs, diagnosis, training, evaluation.preview)
    return report.report_html(pairs, title, evaluation.reading_notes, diagnosis, sections, steps)


def write_brief_of(path: str | PathLike[str], found: History[Any], precision: float | None) -> Path:
    """One page has room for two models: the latest, and the best of the earlier ones."""
    compared = found.compare() if precision is None else found.compare().at_precision(precision)
    protect_inputs(path, compared.a.dataset, compared.b.dataset)
    (old, new), models = compared.names, counted(len(found.models), "model")
    said = [f"Of {models}, {new} is the latest, and {old} the best of the earlier ones."]
    said += [f"{name} {flag}." for name in compared.names if (flag := found.timeline.flag(name))]
    return write_file(path, brief_html(compared.a, old, compared, notes=said).encode())
