"""How a run's files were read, so that a wrong reading is seen at a glance."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd
import streamlit as st

from unieval.analysis.wording import counted
from unieval.core.dataset import Annotations, Dataset
from unieval.core.errors import InputError
from unieval.core.reading import Note
from unieval.dashboard import widgets
from unieval.dashboard.sections.data import extras, manage, preview, rereading, upload
from unieval.dashboard.state import session
from unieval.dashboard.widgets import component
from unieval.store import Run, Source
from unieval.views.common.markup import Markup, muted, tag


def draw(run: Run) -> None:
    try:
        current = session.current()
    except InputError as error:
        _unreadable(run, error)
        return
    dataset, model = current.whole.dataset, current.model
    manage.heading(run, is_readable=True)
    with st.container(border=True, gap="xsmall"):
        widgets.section("How your files were read", "For the model that is chosen in the sidebar.")
        facts, classes = st.container(key="facts-and-classes").columns([6, 5], gap="medium")
        with facts:
            component.show(_facts(run, model, dataset), "reading", key="reading")
        with classes:
            # A cut-off row shows that there are more.
            height = min(230, 37 + 30 * len(dataset.classes))
            counts = dict.fromkeys(
                ("True", _said(dataset)), st.column_config.NumberColumn(format="localized")
            )
            st.dataframe(
                _classes(dataset),
                hide_index=True,
                height=height,
                row_height=30,
                placeholder="–",
                column_config=counts,
            )
        _notes(run, model, current.whole.reading_notes)
        rereading.of_reading(run, model, dataset)
    preview.draw(current.whole)


def _unreadable(run: Run, error: InputError) -> None:
    manage.heading(run, is_readable=False)
    if run.is_evaluated(model := session.current_model(run)):
        st.caption("This model came from Python. Saving the same evaluation again, as a new run, mends it.")
    elif not run.damaged():
        rereading.of_failure(run, model, error)
    elif rereading.is_changeable(run) and st.button("Add the file again", type="primary"):
        upload.empty("addition")
        upload.mend(run)


def _facts(run: Run, model: str, dataset: Dataset) -> Markup:
    reading, images = dataset.reading, dataset.images
    noun = dataset.task.noun if dataset.task.has_shapes else "label"
    true, said = (_by_class(dataset, side).sum() for side in (dataset.objects, dataset.predictions))
    objects = f"{counted(true, noun)} in {counted(len(images), 'image')}"
    if ignored := int(dataset.objects.ignored.sum()):
        last = "without points" if np.any(dataset.objects.shapes.is_blank) else "difficult"
        objects += f", {ignored:,} of them crowds or {last}"
    if groups := int(dataset.objects.groups.sum()):
        objects += f", {groups:,} of them groups"
    predicted = int(np.count_nonzero(np.bincount(dataset.predictions.image)))
    each = "score" if _said(dataset) == "Scored" else noun if dataset.task.is_dense else "prediction"
    predictions = f"{counted(said, each)} in {counted(predicted, 'image')}"
    found = int(dataset.pictures.found.sum()) if dataset.pictures else 0
    pictures = f"{found:,} of {len(images):,} found" if found or "images" in run.extras else "None given"
    rows = [
        ("Task", f"{dataset.task.name.capitalize()}, {counted(len(dataset.classes), 'class')}", ""),
        ("Ground truth", objects, _origin(run.truth, reading.truth_format)),
        (
            "Predictions",
            predictions,
            _origin(run.by_model[model].predictions or run.truth, reading.prediction_format),
        ),
        ("Images", pictures, _origin(run.extras.get("images"))),
    ]
    if dataset.protocol_title:
        why = "As chosen" if run.choices(model).protocol else _why_protocol(dataset)
        why = "As evaluated" if run.is_evaluated(model) else why
        rows.insert(1, ("Protocol", dataset.protocol_title, why))
    if others := [name for name in run.models if name != model]:
        rows.append(("Other models", ", ".join(others), "Choose one in the sidebar to check its reading."))
    if columns := [*images.metadata.columns, *dataset.objects.metadata.columns]:
        rows.append(("Metadata", ", ".join(map(str, columns)), _origin(run.extras.get("metadata"))))
    shown = {row[0] for row in rows}
    rows += [
        (title, run.extras[role].name, "")
        for role, title in extras.TITLES.items()
        if role in run.extras and title not in shown
    ]
    items = (tag("dt", title) + tag("dd", fact, " ", muted(origin)) for title, fact, origin in rows)
    return tag("dl.reading", items)


def _why_protocol(dataset: Dataset) -> str:
    if "protocol" in dataset.reading.settled:
        return "From the ground truth's format"
    if dataset.voc and len([each for each in dataset.protocols if each.TITLE]) > 1:
        return "The default, and that of the ground truth's format"
    return "The default for this task"


def _origin(source: Source | None, format: str = "") -> str:
    return " · ".join(filter(None, (source.name if source else "", format)))


def _by_class(dataset: Dataset, side: Annotations) -> np.ndarray:
    return np.bincount(side.label, side.weight, len(dataset.classes)).astype(int)


def _said(dataset: Dataset) -> str:
    """With several labels an image, a model scores classes that it would never predict."""
    return "Scored" if dataset.task.is_multilabel and dataset.predictions.score is not None else "Predicted"


def _classes(dataset: Dataset) -> pd.DataFrame:
    names = dataset.classes.names
    written: dict[str, list[str]] = {}
    for as_written, name in dataset.reading.class_mapping:
        written.setdefault(name, []).append(as_written)
    return pd.DataFrame(
        {
            "Class": names,
            "True": _by_class(dataset, dataset.objects),
            _said(dataset): _by_class(dataset, dataset.predictions),
            "Predictions call it": [", ".join(written.get(name, ())) or None for name in names],
        }
    )


def _notes(run: Run, model: str, said: Sequence[Note]) -> None:
    """The alerts stand at the top of the page. Files that were not used are no routine, and stay in sight."""
    left_out = dict.fromkeys([*chain(*run.left_out.values()), *run.by_model[model].left_out])
    for line in left_out:
        widgets.message(line, "info")
    if notes := [note for note in said if not note.is_alert]:
        with st.expander(f"{counted(len(notes), 'note')} on what was assumed", icon=":material/info:"):
            for note in notes:
                rereading.note(run, [model], note)
    elif not said and not left_out:
        st.caption(":material/check: Nothing was assumed, repaired or left out.")
