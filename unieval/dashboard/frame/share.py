"""Handing a view to someone else: a link, a report, or the selection as a file."""

from functools import partial
from urllib.parse import urlencode, urlsplit

import streamlit as st

from unieval.analysis.comparison.truth import DifferentImages
from unieval.analysis.wording import PAIR_HELP
from unieval.core.errors import InputError
from unieval.core.words import counted
from unieval.dashboard import widgets
from unieval.dashboard.controls import naming_controls
from unieval.dashboard.sections.compare import choices
from unieval.dashboard.state import on_screen
from unieval.dashboard.state.session import Session
from unieval.dashboard.state.view import to_query
from unieval.dashboard.streamlit_internals import Container
from unieval.dashboard.widgets import download, labelling
from unieval.evaluation.comparison import Comparison

_download = partial(download.button, width="stretch")


def menu() -> Container | None:
    """The button, and its menu if that is open."""
    opened = st.popover("Share", icon=":material/ios_share:", key="share", on_change="rerun")
    return opened if opened.open else None


def fill(opened: Container, session: Session) -> None:
    with opened, st.container(width=440, gap="xsmall"):
        _link(session)
        _report(session)
        _selection(session)


def _link(session: Session) -> None:
    st.caption("A link to exactly this view. It holds no access token.")
    st.code(f"{st.context.url}?{urlencode(to_query(session.view))}", language=None)
    if urlsplit(st.context.url or "").hostname in ("localhost", "127.0.0.1", "::1"):
        st.caption("It works only on this computer. Send others the report.")


def _report(session: Session) -> None:
    from unieval.evaluation.brief.contents import brief_html
    from unieval.evaluation.reports import report_html

    st.caption("The report has the findings, metrics and pictures, and the brief the verdict. Both print.")
    comparisons = _comparisons(session) if len(session.run.models) > 1 else []
    title = f"{session.run.name}: {session.model}"
    report = partial(report_html, session.focused, title, comparisons)
    brief = partial(brief_html, session.focused, session.model, *comparisons)
    with st.container(horizontal=True, gap="xsmall"):
        _download("Report (HTML)", report, "report.html")
        _download("One-page brief (HTML)", brief, "brief.html")


def _comparisons(session: Session) -> list[Comparison]:
    label = f"Compare with {widgets.literal(choices.new_model(session))}"
    try:
        compared = choices.current(session)
    except DifferentImages as error:
        is_wanted = st.checkbox(f"{label}, on the {counted(error.shared, 'image')} that they share")
        return [choices.current(session, shared=True)] if is_wanted else []
    except InputError as error:
        st.checkbox(label, disabled=True, key="cannot-compare")
        st.caption(widgets.literal(naming_controls(str(error))))
        return []
    return [compared] if st.checkbox(label, True) else []


def _selection(session: Session) -> None:
    offers = on_screen.offers() or [on_screen.pairs(session.selected, "on this page")]
    chosen, words = offers[0], [offer.words for offer in offers]
    if len(offers) > 1:
        chosen = offers[words.index(st.radio("Export", words, help=PAIR_HELP))]
    else:
        st.caption(f"{chosen.words}.", help=PAIR_HELP)
    with st.container(horizontal=True, gap="xsmall"):
        _download("Selection (CSV)", chosen.csv, "selection.csv")
        if chosen.coco:
            _download("Their images' labels (COCO)", chosen.coco, "selection.json")
    if chosen.images and len(chosen.images.images):
        said = counted(len(chosen.images.images), "image")
        st.caption(f"Their {said} as tasks, with the predictions as pre-annotations.")
        labelling.downloads(chosen.images, "share-tasks")
