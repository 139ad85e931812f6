"""Controls for how one model's files are read."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st
from msgspec.structs import replace

from unieval.dashboard import widgets
from unieval.dashboard.controls import LABELS
from unieval.dashboard.sections.data.questions import Question
from unieval.readers import BOX_FORMATS
from unieval.store import Choices
from unieval.tasks import protocols

_RECOGNISED = "As recognised"
_MOST_SELECT_BOXES = 18


def controls(question: Question, choices: Choices, key: str) -> Choices:
    """Draw the controls, and return the choices with what they say."""
    choices = _classes(question, choices, f"{key}-classes")
    if question.has_boxes:
        truth, predicted = st.columns(2)
        with truth:
            true_format = _box_format("The true boxes, for every model, are", choices.truth_box_format, key)
        with predicted:
            own_format = _box_format("The predicted boxes are", choices.box_format, key)
        choices = replace(choices, truth_box_format=true_format, box_format=own_format)
        choices = replace(choices, protocol=_protocol(choices.protocol, key))
    if question.has_lone_score:
        names = _led_by(choices.positive_class, question.class_names)
        hint = _RECOGNISED if names else "Type the class"
        positive = _select(
            LABELS["positive_class"],
            names,
            choices.positive_class,
            hint,
            f"{key}-positive",
            accept_new_options=True,
        )
        choices = replace(choices, positive_class=positive)
    if question.can_group or choices.group:
        units = _led_by(choices.group, question.can_group)
        help = "Frames of one video, or scans of one patient, count as one in every test and interval."
        group = _select(
            LABELS["group"], units, choices.group, "As the errors suggest", f"{key}-group", help=help
        )
        choices = replace(choices, group=group)
    only_predicted = st.checkbox(
        LABELS["only_predicted_images"],
        choices.only_predicted_images,
        key=f"{key}-only",
        help="For a model that was run on a part of the images. Otherwise the rest count as misses.",
    )
    return replace(choices, only_predicted_images=only_predicted)


def _led_by(chosen: str | None, others: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([chosen, *others] if chosen else others))


def _select(
    label: str, options: Sequence[Any], chosen: str | None, hint: str, key: str, **more: Any
) -> str | None:
    """Shows the `hint` until something is chosen."""
    index = options.index(chosen) if chosen in options else None
    return st.selectbox(label, options, index, placeholder=hint, key=key, **more)


def _protocol(chosen: str | None, key: str) -> str | None:
    tasks = (task for by_name in protocols().values() for task in by_name.values())
    titles = {each.NAME: each.TITLE for task in tasks for each in task.protocols if each.NAME}
    words = {None: _RECOGNISED} | {name: titles[name] for name in protocols()}
    return _select(
        LABELS["protocol"], list(words), chosen, _RECOGNISED, f"{key}-protocol", format_func=words.get
    )


def _box_format(label: str, chosen: str | None, key: str) -> str | None:
    titles = {name: title[0].upper() + title[1:] for name, title in BOX_FORMATS.items()}
    return _select(label, list(titles), chosen, _RECOGNISED, f"{key}-{label}", format_func=titles.get)


def _classes(question: Question, choices: Choices, key: str) -> Choices:
    if not question.mapping:
        return choices
    one_by_one, listed = st.columns([3, 2])
    with one_by_one:
        st.markdown(
            "**Which class is which**", help="Each class of the predictions, and its class in the truth."
        )
        is_few = len(question.mapping) <= _MOST_SELECT_BOXES
        edited = (_mapping_boxes if is_few else _mapping_table)(question, key)
    with listed:
        st.markdown("**The model's classes**", help="For predictions that number their classes.")
        pasted = st.text_area(
            "The model's classes",
            "\n".join(choices.classes or ()),
            placeholder="Or paste them, one a line, in the model's own order",
            height="stretch",
            label_visibility="collapsed",
            key=f"{key}-list",
        )
    classes = [line.strip() for line in pasted.splitlines() if line.strip()] or None
    if edited != question.mapping:
        mapping = {written: name for written, name in edited.items() if name}
        return replace(choices, classes=classes, class_mapping=mapping or None)
    # Untouched, the mapping shows the old reading, which must not overrule a new list.
    if classes == choices.classes:
        return choices
    return replace(choices, classes=classes, class_mapping=None, class_numbering=None)


def _mapping_boxes(question: Question, key: str) -> dict[str, str | None]:
    names = question.class_names
    with st.grid(3, min_column_width=120, gap="xsmall"):
        return {
            written: _select(
                f"{widgets.literal(written)} is",
                names,
                name,
                "Choose",
                f"{key}-{place}",
                accept_new_options=True,
            )
            for place, (written, name) in enumerate(question.mapping.items())
        }


def _mapping_table(question: Question, key: str) -> dict[str, str | None]:
    names, title = question.class_names, "In the truth (double-click to change)"
    edited = st.data_editor(
        pd.DataFrame(question.mapping.items(), columns=["written", "name"], dtype="str"),
        column_config={
            "written": st.column_config.TextColumn("In the predictions", disabled=True),
            "name": st.column_config.SelectboxColumn(title, options=names) if names else title,
        },
        hide_index=True,
        height=262,
        row_height=30,
        placeholder="Choose",
        key=key,
    )
    return {written: None if pd.isna(name) else name for written, name in edited.itertuples(index=False)}
