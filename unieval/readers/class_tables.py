"""Tables with a row an image: its class, or a score for each class."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from unieval.model.errors import AmbiguousInput, InputError
from unieval.readers.classification import (
    SEVERAL_LABELS,
    are_fractions,
    as_truth,
    from_labels,
    from_one_score,
    from_scores,
    settle_binary_score,
)
from unieval.readers.side import Role, Side, as_key, factorize, places
from unieval.readers.sources import is_picture
from unieval.readers.tables import Table, plain

_SCORE_PREFIX = re.compile(r"(?:probability|proba?|score|logit|conf(?:idence)?|p)s?[_ :.]+", re.IGNORECASE)


def has_both_sides(table: Table) -> bool:
    """Whether a table holds predictions beside the true classes."""
    true = table.header("label") or table.header("class")
    if true is None:
        return False
    if table.header("prediction") or (table.header("label") and table.header("class")):
        return True
    return len(set(_score_columns(table).values()) & set(map(str, table.frame[true].unique()))) > 1


def has_only_scores(table: Table) -> bool:
    """Whether all columns but the image's are numbers that could be a score for a class."""
    columns = [table.maybe_numbers(name) for name in _score_columns(table)]
    return len(columns) > 1 and all(values is not None for values in columns)


def read_class_table(table: Table, role: Role, true_classes: list[str]) -> Side:
    """One side of a table. Given the truth's classes, score columns can be told from metadata."""
    header = _class_header(table, role)
    scores = _class_scores(table, header, true_classes)
    if role == "predictions" and scores:
        values = np.column_stack([table.numbers(name) for name in scores])
        side = from_scores(table.source, table.format, values, list(scores.values()))
        if stated := table.header("prediction"):
            _use_stated_classes(side, table.keys(stated))
    elif header is None:
        if len(scores) > 1 and role == "truth":
            return _named(table, _from_one_hot(table, scores))
        raise table.missing("label" if role == "truth" else "prediction")
    elif role == "predictions" and _are_probabilities(table, header, true_classes):
        side = from_one_score(table.source, table.format, table.numbers(header), true_classes)
    else:
        if role == "predictions" and not table.header("prediction"):
            _refuse_rival_column(table, header, true_classes)
        side = from_labels(table.source, table.format, table.keys(header), table.locator())
        if role == "predictions" and (score := table.header("score")) and not table.blank(score).all():
            side.score = table.numbers(score)
            if len(true_classes) == 2:
                settle_binary_score(side, side.score)
    if role == "truth":
        if table.header("score") and not table.header("label") and not has_both_sides(table):
            side.score = table.maybe_numbers(table.header("score") or "")
        scores = _class_scores(table, header, side.written_classes)
        used = {header, _image_header(table), *map(table.header, ("prediction", "score", "class")), *scores}
        side.image_metadata = table.typed([name for name in table.named_headers if name not in used])
    return _named(table, side)


def _class_header(table: Table, role: Role) -> str | None:
    own = table.header("label" if role == "truth" else "prediction")
    index = "index" if role == "predictions" and "index" in table.headers and table.header("score") else None
    # A header that the user chose for the predictions' table can be the usual one in the truth's.
    usual = replace(table, chosen={}).header("class") if role == "truth" else None
    return own or table.header("class") or index or usual


def _image_header(table: Table) -> str | None:
    if header := table.header("image"):
        return header
    by_content = (
        name for name in table.headers[:5] if any(is_picture(str(cell)) for cell in table.frame[name][:1])
    )
    return next(by_content, None)


def _score_columns(table: Table, true_classes: Sequence[str] = ()) -> dict[str, str]:
    """The headers that could be a score for one class, and that class as written."""
    if plain(table.header("class") or "") in ("label0", "index0"):
        return {}  # timm's top k, where "prob_1" is the runner-up's and not class 1's
    roles = set(map(table.header, ("label", "prediction", "class", "score"))) - set(true_classes)
    roles.add(_image_header(table))
    headers = [name for name in table.named_headers if name not in roles and plain(name) != "index"]
    prefixed = {name: name[prefix.end() :] for name in headers if (prefix := _SCORE_PREFIX.match(name))}
    return prefixed if len(prefixed) > 1 else {name: name for name in headers}


def _refuse_rival_column(table: Table, header: str, true_classes: list[str]) -> None:
    """Beside another column of classes, "label" is as likely a copy of the truth, which would score 100%."""
    if plain(header) in ("label0", "index0"):
        return  # timm's top k
    sample = table.frame.iloc[:: len(table.frame) // 10_000 + 1]
    known, own = set(true_classes), sample[header].astype(str)
    taken = {header, _image_header(table), table.header("label"), table.header("score")}
    for name in table.named_headers:
        if name in taken or plain(name) == "target":
            continue
        other = sample[name].astype(str)
        if not other.isin(known).mean() > 0.9 or other.equals(own):
            continue
        # Numbers, such as a fold's, can look like classes; a model's also agree with the labels.
        chance = (own.value_counts(normalize=True) * other.value_counts(normalize=True)).sum()
        if table.maybe_numbers(name) is None or (own == other).mean() - chance > 0.2 * (1 - chance):
            raise AmbiguousInput(
                f'{table.source}: both "{header}" and "{name}" hold classes. Name the model\'s column '
                '"prediction", or choose it with the option "columns".',
                "columns",
                table.headers,
            )


def _are_probabilities(table: Table, header: str, true_classes: list[str]) -> bool:
    """Whether the column of predicted classes holds fractions, in a task with two classes."""
    values = table.maybe_numbers(header) if len(true_classes) == 2 else None
    if values is None or not are_fractions(values):
        return False
    return not set(map(str, table.frame[header])) <= set(true_classes)


def _use_stated_classes(side: Side, stated: Any) -> None:
    """A model may decide by thresholds of its own, and not by the top score."""
    label = places((str(as_key(name)) for name in stated), side.written_classes)
    if (label >= 0).all():
        side.label = label


def _class_scores(table: Table, class_header: str | None, true_classes: list[str]) -> dict[str, str]:
    columns = _score_columns(table, true_classes)
    is_numeric = {name: table.maybe_numbers(name) is not None for name in columns}
    known = {plain(name) for name in true_classes}
    named = [name for name, written in columns.items() if plain(written) in known]
    is_marked = all(name != written or name.isdigit() for name, written in columns.items())
    if class_header is not None and len(named) < 2 and not is_marked:
        return {}
    numeric = {name: written for name, written in columns.items() if is_numeric[name] or name in named}
    if len(named) > 1 and len(named) < len(numeric) and not is_marked:
        # Other numbers are classes that the truth lacks, unless the known ones already sum to 1.
        total = sum(table.numbers(name) for name in named)
        if np.allclose(total, 1, atol=0.02) and not np.allclose(
            sum(map(table.numbers, numeric)), 1, atol=0.02
        ):
            numeric = {name: columns[name] for name in named}
    return numeric if len(numeric) > 1 else {}


def _named(table: Table, side: Side) -> Side:
    side.where = table.where
    if header := _image_header(table):
        side.image, names = factorize(table.keys(header))
        side.image_names = [str(name) for name in names]
        if len(names) < len(side):
            row = int(np.argmax(side.image != np.arange(len(side))))
            name = side.image_names[side.image[row]]
            raise InputError(f'{table.where(row)}: the image "{name}" is listed twice. {SEVERAL_LABELS}')
    return side


def _from_one_hot(table: Table, columns: dict[str, str]) -> Side:
    values = np.column_stack([table.numbers(name) for name in columns])
    side = from_scores(table.source, table.format, values, list(columns.values()))
    side.where = table.where
    return as_truth(side, values)
