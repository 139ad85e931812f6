"""What goes in the brief."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from unieval.analysis import wording
from unieval.analysis.comparison.differences import differences
from unieval.analysis.comparison.movers import Mistakes, Part, mistakes_by_part
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import class_tally, share
from unieval.analysis.metrics import metrics
from unieval.analysis.metrics.resampling import ALPHA
from unieval.core.conditions import OBJECTS, PREDICTIONS, WRONG
from unieval.core.words import counted
from unieval.evaluation.brief.verdict import changes, in_100, mistake_nouns, on_one, on_two
from unieval.evaluation.comparison import Comparison, under
from unieval.evaluation.results import Model, Results
from unieval.views.report import brief
from unieval.views.report.brief import Brief, Card, CardGroup, ScoreRow

_SHOWN, _MOST_THRESHOLDS = 3, 6


def brief_html(
    evaluation: Results, name: str, compared: Comparison[Model] | None = None, *, notes: Sequence[str] = ()
) -> str:
    """On one model, or on the two that are `compared`."""
    name, notes = _short(name), [*(compared.notes if compared else ()), *notes]
    models = [(name, evaluation)]
    if compared:
        old, new = map(_short, compared.names)
        compared = replace(compared, names=(old, new if new != old else f"{new} (2)"))
        models = list(zip(compared.names, (compared.a, compared.b), strict=True))
    first = models[0][1].distribution
    way, headline, detail = on_two(compared) if compared else on_one(name, first)
    return brief.page(
        Brief(
            names=[name for name, _ in models],
            scope=_scope(first),
            direction=way,
            headline=headline,
            detail=detail,
            alerts=_alerts(models),
            lines=list(_lines([each.distribution for _, each in models])),
            columns=_gains_and_losses(compared) if compared else [_most_mistakes(evaluation)],
            notes=notes,
            task=first.dataset.task,
        )
    )


def _short(name: str, letters: int = 32) -> str:
    """Long names differ at either end, so the middle goes."""
    return name if len(name) <= letters else f"{name[: letters // 2]}…{name[1 - letters // 2 :]}"


def _scope(distribution: Distribution) -> str:
    said = f"Tested on {counted(int(distribution.images.sum()), 'image')}"
    if not (task := distribution.dataset.task).is_single_label and distribution.has_recall:
        noun = task.noun if task.is_multilabel else f"labelled {task.noun}"
        said += f" with {counted(distribution.table.count(distribution.objects), noun)}"
    only = wording.describe_all(distribution.conditions, distribution.variables)
    return f"{said}. Limited to {only}." if only else f"{said}."


def _alerts(models: Sequence[tuple[str, Results]]) -> list[str]:
    own = [[note.finding for note in each.reading_notes if note.is_alert] for _, each in models]
    said = (
        alert if all(alert in each for each in own) else f"{name}: {alert}"
        for (name, _), alerts in zip(models, own, strict=True)
        for alert in alerts
    )
    return list(dict.fromkeys(said))


def _lines(models: Sequence[Distribution]) -> Iterator[ScoreRow]:
    task, totals = models[0].dataset.task, [class_tally(each).total() for each in models]

    def per_100_images(counts: list[np.ndarray], is_known: bool) -> list[str]:
        images = [each.images.sum() * is_known for each in models]
        return [_rounded(rate) for rate in (100 * share(counts, images)).tolist()]

    if task.is_dense:
        yield ScoreRow(f"Of 100 {task.noun}s, it gets right", "", [in_100(each.recall) for each in totals])
        overlaps = [in_100(np.array(metrics(each)[task.headline[0]], float)) for each in models]
        yield ScoreRow("Overlap with the right answer, out of 100", "for the average class", overlaps)
        return
    help = "how sure the model must be, from 0 to 1"
    yield ScoreRow("Threshold", help, [_thresholds(each) for each in models])
    misses = per_100_images([each.objects - each.found for each in totals], totals[0].has_recall)
    wrong = per_100_images([each.predictions - each.correct for each in totals], totals[0].has_precision)
    lost, mistaken = f"{wording.not_found(task)} per 100 images", "Wrong predictions per 100 images"
    if task.is_single_label:
        yield ScoreRow(lost, "it gave a wrong answer, or none", misses)
        yield ScoreRow(mistaken, "it gave an answer, and that was wrong", wrong)
    else:
        placed = ", misplaced or misnamed" if task.has_shapes else ""
        yield ScoreRow(lost, f"{task.noun}s that it overlooked{placed}", misses)
        yield ScoreRow(
            mistaken,
            "reports of what is not there" + ", or that are off or repeated" * task.has_shapes,
            wrong,
        )
    yield ScoreRow(f"Of 100 {task.noun}s, it gets right", "", [in_100(each.recall) for each in totals])
    yield ScoreRow("Of 100 of its reports, these are right", "", [in_100(each.precision) for each in totals])


def _rounded(rate: float) -> str:
    if np.isnan(rate):
        return wording.NOT_APPLICABLE
    return f"{rate:,.0f}" if rate >= 10 else f"{rate:.2g}"


def _thresholds(distribution: Distribution) -> str:
    """Those of the classes that the page is about."""
    dataset, table = distribution.dataset, distribution.table
    if dataset.predictions.score is None:
        return "none"
    used = pd.Series(table.class_confidence, dataset.classes.names)[distribution.classes]
    if used.nunique() <= 1:
        return f"{used.iloc[0] if len(used) else table.confidence:g}"
    objects = pd.Series(class_tally(distribution).objects, dataset.classes.names)
    own = sorted(used.index[used != table.confidence], key=lambda name: -objects[name])
    said = [f"{_short(name, 16)} {used[name]:g}" for name in own[:_MOST_THRESHOLDS]]
    if len(rest := used[own[_MOST_THRESHOLDS:]]):
        ends = "–".join(dict.fromkeys(f"{end:g}" for end in (rest.min(), rest.max())))
        said.append(f"{len(rest)} more {ends}")
    return ", ".join(said + [f"all others {table.confidence:g}"] * (len(own) < len(used)))


def _gains_and_losses(compared: Comparison[Model]) -> list[CardGroup]:
    parts = mistakes_by_part(compared.a.distribution, compared.b.distribution)
    growth = {part: sum(b) - sum(a) for part, (a, b) in parts.items()}
    nowhere = "In no class" if all(part.is_class for part in parts) else "At no size"
    columns = []
    for title, sign in (("gains", -1), ("loses", 1)):
        moved = sorted(
            (part for part in parts if sign * growth[part] > 0), key=lambda part: -sign * growth[part]
        )
        cards = [_mover(compared, part, parts[part], len(parts)) for part in moved[:_SHOWN]]
        none = f"{nowhere} does it make {'more' if sign > 0 else 'fewer'} mistakes."
        columns.append(CardGroup(f"Where {compared.names[1]} {title} most", cards, none))
    return columns


def _mover(compared: Comparison[Model], part: Part, both: Sequence[Mistakes], parts: int) -> Card:
    """It is pictured by whichever of misses and false alarms accounts for more of its change."""
    (a, b), nouns = both, mistake_nouns(compared.a.dataset.task)
    (old, new), within, is_loss = compared.names, (part.condition,), sum(b) > sum(a)
    if (b.misses - a.misses >= b.false_alarms - a.false_alarms) == is_loss:
        shown = compared.objects("broken" if is_loss else "fixed", (*within, OBJECTS))
        caption = f"Only {old if is_loss else new} gets these right"
    else:
        shown = compared.wrong_predictions(within)[is_loss]
        caption = f"{_caption(nouns[1])} of {new if is_loss else old}"
    words = changes(a, b, nouns) + ("" if _is_clear(compared, part, is_loss, parts) else "; may be chance")
    return Card(part.name, f"{words}.", caption, shown.distribution)


def _caption(noun: str) -> str:
    return counted(0, noun).partition(" ")[2].capitalize()


def _is_clear(compared: Comparison[Model], part: Part, is_loss: bool, parts: int) -> bool:
    if part.is_class:
        tables = (compared.differences.by_class.get(name) for name in ("f1", "recall"))
        rows = [table.loc[part.name] for table in tables if table is not None]
    else:
        a, b = (under(each, (part.condition,)).distribution for each in (compared.a, compared.b))
        table = differences(a, b).overall
        table = table.assign(clear=table["p_value"] * parts < ALPHA)
        rows = [table.loc[name] for name in ("f1", "recall") if name in table.index]
    row = next((row for row in rows if not np.isnan(row["difference"])), None)
    return row is not None and bool(row["clear"]) and (row["difference"] < 0) == is_loss


def _most_mistakes(evaluation: Results) -> CardGroup:
    parts = {part: each for part, (each,) in mistakes_by_part(evaluation.distribution).items() if sum(each)}
    cards, nouns = [], mistake_nouns(evaluation.dataset.task)
    for part in sorted(parts, key=lambda part: -sum(parts[part]))[:_SHOWN]:
        misses, false_alarms = parts[part]
        side, kind = (OBJECTS, nouns[0]) if misses >= false_alarms else (PREDICTIONS, nouns[1])
        counts = zip(parts[part], nouns, strict=True)
        words = " and ".join(counted(count, noun) for count, noun in counts if count)
        shown = evaluation.where(part.condition, side, WRONG).distribution
        cards.append(Card(part.name, f"{words}.", _caption(kind), shown))
    return CardGroup("Where it makes most mistakes", cards, "It makes none.")
