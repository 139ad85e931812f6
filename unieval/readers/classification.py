"""Classification: tables, arrays, a folder a class, and Ultralytics' text output."""

import io
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from unieval.model.errors import InputError
from unieval.model.words import examples
from unieval.readers.side import Role, Side, as_key, class_columns, factorize, places, repeated
from unieval.readers.sources import Files, base, below_shared_folder, folder, is_picture
from unieval.readers.tables import Table, plain

_SCORE_PREFIX = re.compile(r"(?:probability|proba?|score|logit|conf(?:idence)?|p)s?[_ :.]+", re.IGNORECASE)
_SEVERAL_LABELS = "Several labels an image are not supported; export one class an image."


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


def _class_header(table: Table, role: Role) -> str | None:
    own = table.header("label" if role == "truth" else "prediction")
    index = "index" if role == "predictions" and "index" in table.headers and table.header("score") else None
    return own or table.header("class") or index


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


def read_table(table: Table, role: Role, true_classes: list[str]) -> Side:
    """One side of a table. Given the truth's classes, score columns can be told from metadata."""
    header = _class_header(table, role)
    scores = _class_scores(table, header, true_classes)
    if role == "predictions" and scores:
        values = np.column_stack([table.numbers(name) for name in scores])
        side = _from_scores(table.source, table.format, values, list(scores.values()))
        if stated := table.header("prediction"):
            _use_stated_classes(side, table.keys(stated))
    elif header is None:
        if len(scores) > 1 and role == "truth":
            return _named(table, _from_one_hot(table, scores))
        raise table.missing("label" if role == "truth" else "prediction")
    elif role == "predictions" and _are_probabilities(table, header, true_classes):
        side = _from_one_score(table.source, table.format, table.numbers(header), true_classes)
    else:
        side = _from_labels(table.source, table.format, table.keys(header), table.locator())
        if role == "predictions" and (score := table.header("score")) and not table.blank(score).all():
            side.score = table.numbers(score)
            if len(true_classes) == 2:
                _settle_binary_score(side, side.score)
    if role == "truth":
        if table.header("score") and not table.header("label") and not has_both_sides(table):
            side.score = table.maybe_numbers(table.header("score") or "")
        scores = _class_scores(table, header, side.written_classes)
        used = {header, _image_header(table), *map(table.header, ("prediction", "score", "class")), *scores}
        side.image_metadata = table.typed([name for name in table.named_headers if name not in used])
    return _named(table, side)


def _are_probabilities(table: Table, header: str, true_classes: list[str]) -> bool:
    """Whether the column of predicted classes holds fractions, in a task with two classes."""
    values = table.maybe_numbers(header) if len(true_classes) == 2 else None
    if values is None or not _are_fractions(values):
        return False
    return not set(map(str, table.frame[header])) <= set(true_classes)


def _are_fractions(values: np.ndarray) -> bool:
    return bool((values % 1 > 0).any() and values.min() >= 0 and values.max() <= 1)


def _from_one_score(source: str, format: str, score: np.ndarray, true_classes: Sequence[str]) -> Side:
    if len(true_classes) > 2:
        raise InputError(
            f"{source}: one score an image can only tell two classes apart, but the truth has "
            f"{len(true_classes):,}. Give the predicted classes, or a score column a class."
        )
    side = _from_scores(source, format, np.column_stack([1 - score, score]), [0, 1])
    side.note("one score an image was read as the probability of the second of two classes.")
    return side


def _settle_binary_score(side: Side, score: np.ndarray) -> None:
    """Of two classes, a model often reports one's probability, whichever it predicts.

    Then a threshold parts the classes, and the lower one's scores are too low to be confidence in it.
    """
    if len(side.written_classes) != 2 or not _are_fractions(score):
        return
    scored = int(side.label[score.argmax()])
    others = score[side.label != scored]
    if others.max() <= score[side.label == scored].min() and others.min() < min(0.5, score.max()):
        side.class_scores = np.column_stack([1 - score, score] if scored else [score, 1 - score])
        side.note(
            f'the score was read as the probability of "{side.written_classes[scored]}", because every '
            "image predicted as the other class has a lower one.",
            True,
        )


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
            raise InputError(f'{table.where(row)}: the image "{name}" is listed twice. {_SEVERAL_LABELS}')
    return side


def _from_labels(source: str, format: str, labels: Any, where: Callable[[int], str] | None = None) -> Side:
    side = Side(
        source=source,
        format=format,
        where=where or (lambda row: f"{source}, row {row + 1}"),
        image=np.arange(len(labels), dtype=np.int32),
        **class_columns(labels),
    )
    _refuse_joined_labels(side)
    return side


def _refuse_joined_labels(side: Side) -> None:
    """A label such as "cat;dog" is several labels when its parts are labels too."""
    names = set(side.class_names or ())
    for index, name in enumerate(side.class_names or ()):
        parts = [part.strip(" '\"") for part in re.split(r"[;|,]", name.strip("[]"))]
        if len(set(parts)) > 1 and (set(parts) <= names or name.startswith("[")):
            side.refuse(side.label == index, f'"{name}" is more than one label. {_SEVERAL_LABELS}')


def _from_scores(source: str, format: str, scores: np.ndarray, headers: list[Any]) -> Side:
    if (twice := repeated(headers)) is not None:
        raise InputError(f'{source}: two columns hold scores for "{twice}". Remove one.')
    classes = class_columns(headers)
    keys = classes.get("class_ids") or classes["class_names"]
    in_column_order = [keys[index] for index in classes["label"]]
    if len(keys) < len(headers):
        raise InputError(f"{source}: two of the columns {examples(headers)} name one class. Remove one.")
    return Side(
        source=source,
        format=format,
        where=lambda row: f"{source}, row {row + 1}",
        image=np.arange(len(scores), dtype=np.int32),
        label=scores.argmax(axis=1).astype(np.int32),
        class_scores=scores,
        class_ids=in_column_order if "class_ids" in classes else None,
        class_names=None if "class_ids" in classes else in_column_order,
    )


def _from_one_hot(table: Table, columns: dict[str, str]) -> Side:
    values = np.column_stack([table.numbers(name) for name in columns])
    side = _from_scores(table.source, table.format, values, list(columns.values()))
    side.where = table.where
    return _as_truth(side, values)


def _as_truth(side: Side, values: np.ndarray) -> Side:
    """Columns of 0 and 1 are labels. Anything else stays scores, which no truth may have."""
    if np.isin(values, (0, 1)).all():
        side.refuse(values.sum(axis=1) != 1, f"it does not mark exactly one class. {_SEVERAL_LABELS}")
        side.class_scores = None
    return side


def load_array(files: Files, name: str) -> np.ndarray:
    """A .npy file, as a view of its bytes. Nothing in it is unpickled."""
    data, source = files.read(name), files.title(name)
    stream = io.BytesIO(data)
    try:
        is_first_version = np.lib.format.read_magic(stream) == (1, 0)
        read_header = (
            np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
        )
        shape, by_column, dtype = read_header(stream)
        if not dtype.hasobject:
            return np.frombuffer(data, dtype, offset=stream.tell()).reshape(
                shape, order="F" if by_column else "C"
            )
    except Exception as error:  # numpy's parser of headers raises many kinds
        raise InputError(f"{source} is a damaged or cut-off .npy file. Save it again.") from error
    raise InputError(f"{source} holds pickled objects, which are not supported. Save numbers or text in it.")


def as_array(data: Any, source: str) -> np.ndarray:
    try:
        return np.asarray(data)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"{source}: expected an array, with the same count of values in every row."
        ) from error


def read_array(data: Any, source: str, role: Role, true_classes: Sequence[str]) -> Side:
    """Labels, or a score column a class, in row order."""
    values = as_array(data, source)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim == 2 and values.dtype.kind in "fiub" and values.shape[1]:
        scores = values if values.dtype in (np.float32, np.float64) else values.astype(np.float32)
        side = _from_scores(source, "Array of scores", scores, list(range(values.shape[1])))
        return _as_truth(side, values) if role == "truth" else side
    if values.ndim != 1 or values.dtype.kind not in "fiubUSO":
        raise InputError(
            f"{source}: expected one label an image, or one row of scores an image, but got "
            f"{type(data).__name__} of shape {values.shape}."
        )
    if values.dtype.kind == "f" and _are_fractions(values):
        return _from_one_score(source, "Array of scores", values, true_classes)
    if values.dtype.kind in "fO":
        is_label = [
            isinstance(value, str | int | np.integer) or _is_whole(value) for value in values.tolist()
        ]
        if not all(is_label):
            row = is_label.index(False)
            raise InputError(
                f"{source}, row {row + 1}: {examples([values[row]])} is not a class. Give a name "
                "or a whole number."
            )
    if values.dtype.kind == "S":
        values = np.char.decode(values, errors="replace")
    return _from_labels(source, "Array of labels", values.astype(values.dtype.newbyteorder("=")))


def _is_whole(value: Any) -> bool:
    return isinstance(value, float) and value.is_integer()


def read_class_folders(files: Files, pictures: list[str]) -> Side:
    """Pictures in a folder named after their class."""
    if not all(map(folder, pictures)) or len(set(map(folder, pictures))) < 2:
        raise InputError(
            f"{files.name} holds images but no labels. Add the annotation files, or put each image in a "
            "folder named after its class."
        )
    side = _from_labels(files.name, "A folder a class", [base(folder(name)) for name in pictures])
    side.image_names = below_shared_folder(pictures)
    return side


def read_ranked_lines(files: Files, names: list[str]) -> Side:
    """A file an image, of `probability name` lines, as Ultralytics' classifiers write."""
    best = []
    for name in names:
        lines = [line.split(maxsplit=1) for line in files.text(name).splitlines() if line.strip()]
        try:
            best.append(
                max(((float(score), label.strip()) for score, label in lines), key=lambda pair: pair[0])
            )
        except ValueError as error:
            raise InputError(
                f"{files.title(name)}: expected lines of a probability and a class name."
            ) from error
    side = _from_labels(files.name, "Ultralytics classification text", [label for _, label in best])
    side.image_names, side.score = names, np.array([score for score, _ in best])
    side.where = lambda row: files.title(names[row])
    return side
