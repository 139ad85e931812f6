"""Handing a view to someone else: a link, a report, or the selection as a file."""

from functools import partial
from urllib.parse import urlencode, urlsplit

import streamlit as st

from unieval.analysis.wording import CASE_HELP, counted
from unieval.dashboard import compare, widgets
from unieval.dashboard.session import Session
from unieval.dashboard.view import to_query
from unieval.evaluation.export import selection_coco, selection_csv


def menu(session: Session) -> None:
    opened = st.popover("Share", icon=":material/ios_share:", key="share", on_change="rerun")
    if not opened.open:
        return
    with opened, st.container(width=360, gap="xsmall"):
        _link(session)
        _report(session)
        _selection(session)


def _link(session: Session) -> None:
    st.caption("A link to exactly this view. It holds no access token.")
    st.code(f"{st.context.url}?{urlencode(to_query(session.view))}", language=None)
    if urlsplit(st.context.url or "").hostname in ("localhost", "127.0.0.1", "::1"):
        st.caption("It works only on this computer. Send others the report.")


def _download(label: str, make: partial, name: str, mime: str) -> None:
    """The file is only made on a click."""
    st.download_button(
        label, make, name, mime, on_click="ignore", icon=":material/download:", width="stretch"
    )


def _report(session: Session) -> None:
    from unieval.evaluation.report import report_html  # with its charts, too slow for every start

    st.caption("One file with the findings, metrics and pictures. It opens offline, and prints.")
    comparisons = []
    if len(session.run.models) > 1 and st.checkbox(
        f"Compare with {widgets.literal(compare.new_model(session))}", True
    ):
        comparisons.append(compare.current(session))
    title = f"{session.run.name}: {session.model}"
    _download(
        "Report (HTML)", partial(report_html, session.focused, title, comparisons), "report.html", "text/html"
    )


def _selection(session: Session) -> None:
    selected = session.selected
    st.caption(f"The {counted(len(selected.distribution.members), 'case')} now selected.", help=CASE_HELP)
    _download("Selection (CSV)", partial(selection_csv, selected), "selection.csv", "text/csv")
    if selected.task != "classification":
        _download(
            "Their images' labels (COCO)",
            partial(selection_coco, selected),
            "selection.json",
            "application/json",
        )
