"""Each column's role over its first cells, to be changed in place."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import streamlit as st
from msgspec.structs import replace

from unieval.core.reading import TableReading
from unieval.core.words import counted
from unieval.dashboard import widgets
from unieval.readers import COLUMN_ROLES
from unieval.readers.options import ROLES_OF_SEVERAL, Columns, listed
from unieval.store import Choices

_OF_A_MODEL = ("prediction", "score", "class_scores", "detections")
_SCORES_SHOWN = 3


@dataclass(frozen=True)
class ShownTable:
    """One file's table, which is the truth's, the predictions' or both."""

    table: TableReading
    roles: Mapping[str, str | None]  # by header
    is_truth: bool
    is_predictions: bool

    def offered(self, header: str) -> list[str]:
        never = () if self.is_predictions else _OF_A_MODEL
        return [
            role
            for role in COLUMN_ROLES
            if role == self.roles[header] or (role not in never and (self.is_truth or role != "label"))
        ]


def sheets(tables: Sequence[TableReading], holds_both: bool) -> list[ShownTable]:
    """`holds_both` if the truth's file has the predictions too."""
    groups = [tables] if holds_both and tables else [[table] for table in tables]
    return [
        ShownTable(
            group[0],
            {header: _role(each.roles.get(header) for each in group) for header in group[0].roles},
            is_truth=group[0].role == "truth",
            is_predictions=holds_both or group[0].role == "predictions",
        )
        for group in groups
    ]


def _role(on_each_side: Iterable[str | None]) -> str | None:
    """What one side has no use for is its metadata, and may be the other side's."""
    roles = [role for role in on_each_side if role in COLUMN_ROLES]
    return min(roles, key=lambda role: role == "metadata", default=None)


def changed(choices: Choices, sheet: ShownTable, roles: Mapping[str, str]) -> Choices:
    """The choices with new roles for some headers."""
    roles = dict(roles)
    if "class_scores" in (*roles.values(), *map(sheet.roles.get, roles)):  # They are named all or none.
        last = list(sheet.roles.values())[-1]
        scores = (header for header in sheet.table.headers if sheet.roles.get(header, last) == "class_scores")
        roles = dict.fromkeys(scores, "class_scores") | roles
    if sheet.is_predictions:
        choices = replace(choices, columns=_with_roles(choices.columns or {}, roles))
    if sheet.is_truth:
        # For another model, what this one put in the truth's table is of no use.
        true = {
            h: None if sheet.is_predictions and role in _OF_A_MODEL else role for h, role in roles.items()
        }
        choices = replace(choices, truth_columns=_with_roles(choices.truth_columns or {}, true))
    return choices


def _with_roles(columns: Columns, roles: Mapping[str, str | None]) -> dict[str, str | list[str]] | None:
    pairs = [
        (header, role) for role, each in columns.items() for header in listed(each) if header not in roles
    ]
    pairs += [(header, role) for header, role in roles.items() if role]
    return {
        role: [each for each, its in pairs if its == role] if role in ROLES_OF_SEVERAL else header
        for header, role in pairs
    } or None


def controls(all_sheets: Sequence[ShownTable], choices: Choices, key: str, disabled: bool = False) -> Choices:
    for place, sheet in enumerate(all_sheets):
        table = sheet.table
        scores = [header for header, role in sheet.roles.items() if role == "class_scores"]
        headers = [header for header in sheet.roles if header not in scores[_SCORES_SHOWN:]]
        hidden = len(table.headers) - len(headers)
        more = f" Not shown: {counted(hidden, 'more column')}." if hidden else ""
        st.markdown(
            f"**The columns of {widgets.literal(table.source)}** :gray[{more}]".removesuffix(":gray[]")
        )
        with st.container(horizontal=True, wrap=False, gap="xsmall", key=f"sheet-{key}-{place}"):
            roles = {
                header: _column(sheet, header, f"{key}-{place}-{at}", disabled)
                for at, header in enumerate(headers)
            }
        if new := {header: role for header, role in roles.items() if role and role != sheet.roles[header]}:
            choices = changed(choices, sheet, new)
    return choices


def _column(sheet: ShownTable, header: str, key: str, disabled: bool) -> str | None:
    offered, role = sheet.offered(header), sheet.roles[header]
    with st.container(width=186, gap="xxsmall", key=f"column-{key}"):
        chosen = st.selectbox(
            widgets.literal(header),
            offered,
            offered.index(role) if role else None,
            format_func=COLUMN_ROLES.__getitem__,
            placeholder="Not used",
            disabled=disabled,
            key=f"role-{key}",
        )
        st.text(
            "\n".join(" ".join(cell.split()) or "–" for cell in sheet.table.cells[header]), width="stretch"
        )
    return chosen
