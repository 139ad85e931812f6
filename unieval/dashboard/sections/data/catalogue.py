"""The runs that this visitor can open."""

from datetime import datetime

import streamlit as st

from unieval.analysis.wording import counted
from unieval.dashboard import state, widgets
from unieval.dashboard.sections.data import tabs
from unieval.dashboard.server import hosting
from unieval.store import Run

_SAMPLES = {
    "groceries": "Boxes, masks, and oriented boxes fitted to the masks, on synthetic grocery scenes.",
    "grocery_labels": "Several labels an image, derived from the grocery scenes' masks.",
    "grocery_maps": "A class for every pixel, derived from the grocery scenes' masks.",
    "fashion": "Classification of Fashion-MNIST clothes.",
}
_A_PAGE = 12


def draw(current: Run | None) -> None:
    runs = list({run.id: run for run in (*hosting.own_runs(), *hosting.listed_runs())}.values())
    if len(runs) > _A_PAGE:
        wanted = st.text_input("Find a run", placeholder="Its name, or a model's", width=340).casefold()
        runs = [run for run in runs if any(wanted in name.casefold() for name in (run.name, *run.models))]
    with st.grid(3):
        for run in runs[:_A_PAGE]:
            _card(run, is_open=current is not None and run.id == current.id)
    if len(runs) > _A_PAGE:
        st.caption(f"And {counted(len(runs) - _A_PAGE, 'more run')}. Search to find them.")
    elif not runs:
        st.caption("No run has that name.")


def badge(run: Run) -> None:
    if run.kind == "sample":
        st.badge("Sample", color="gray")
    elif hosting.is_temporary():
        st.badge("Temporary", color="gray", help="It ends with the program that shows it.")
    elif run.kind == "command":
        st.badge("Command line", color="gray", help="Read in place, and listed to every visitor.")
    elif run.published:
        st.badge("Published", color="green", help="Listed to every visitor.")
    else:
        st.badge("Private", color="blue", help="Only people with its link can open it.")


def _card(run: Run, is_open: bool) -> None:
    with st.container(border=True, gap="xxsmall", height="stretch", key=f"run-{run.id}"):
        with widgets.row(wrap=False):
            st.markdown(f"**{widgets.literal(run.name)}**", width="stretch")
            badge(run)
            label = "Details" if is_open else "Open"
            st.button(label, key=f"open-{run.id}", size="small", on_click=_open, args=(run, is_open))
        saved = f"Saved on {datetime.fromtimestamp(run.created):%d %b %Y at %H:%M}."
        about = saved if run.kind == "saved" else _SAMPLES.get(run.id, "Given when the server was started.")
        st.caption(
            f"{about}  \n{counted(len(run.models), 'model')}: {widgets.literal(', '.join(run.models))}"
        )


def _open(run: Run, is_open: bool) -> None:
    if not is_open:
        state.open_run(run.id)
    tabs.show(tabs.THIS_RUN)
