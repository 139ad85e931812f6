"""What can be done with the open run: share it, add to it, rename it, reread it, delete it."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st
from msgspec.structs import replace

from unieval.analysis.wording import counted
from unieval.core.errors import InputError
from unieval.dashboard import notices, state, widgets
from unieval.dashboard.sections.data import catalogue, extras, saving, tabs, upload
from unieval.dashboard.sections.data.rereading import is_changeable
from unieval.dashboard.server import hosting
from unieval.store import Run
from unieval.store.blobs import NOTHING_FREED, named_blobs
from unieval.store.run import LONGEST_NAME


def heading(run: Run, is_readable: bool) -> None:
    is_owner = hosting.owns(run) and not hosting.read_only()
    with widgets.row(key="title-run"):
        st.subheader(widgets.literal(run.name), width="content", anchor=False)
        catalogue.badge(run)
        st.space("stretch")
        if is_changeable(run) and st.button("Add a model", icon=":material/add:"):
            upload.empty("addition")
            upload.add_model(run)
        is_guest = is_changeable(run) and not is_owner and saving.added_by_visitor(run)
        if is_guest and st.button("Take back your model", icon=":material/undo:"):
            _take_back(run)
        with st.popover("Link", icon=":material/link:"):
            _share(run, is_owner)
        if is_owner:
            dialogs = {
                "Rename": _rename,
                "Add images or other files": upload.add_extras,
                "Add the training set": upload.add_training,
                **({"Remove images or another file": _remove_extra} if run.extras else {}),
                "Remove a model": _remove_model,
                "Delete the run": _delete,
            }
            if action := st.menu_button("Edit", list(dialogs), icon=":material/edit:"):
                upload.empty("addition")
                dialogs[action](run)
        if is_readable:
            st.button(
                "See the overview",
                type="primary",
                icon=":material/arrow_forward:",
                icon_position="right",
                on_click=state.go_to,
                args=("overview",),
            )


def _share(run: Run, is_owner: bool) -> None:
    st.caption("This link opens the run. For one particular view, copy the browser's address.")
    site = (st.context.url or "").rpartition("/data")[0]
    st.code(f"{site}/?run={run.id}", language=None, wrap_lines=True)
    if is_owner:
        widgets.bound(
            st.toggle,
            "Publish: list it to everybody who uses this server",
            key="published",
            value=run.published,
            on_change=partial(_publish, run),
        )


def _publish(run: Run, published: bool) -> None:
    with state.notifying():
        hosting.change_own(run, lambda now: replace(now, published=published))


def _then_close(action: Callable[[], object]) -> None:
    """Close the dialog, or keep it open with the reason why the action failed."""
    try:
        action()
    except (InputError, saving.Unreadable) as error:
        widgets.message(str(error), "error")
    else:
        st.rerun()


@st.dialog("Rename")
def _rename(run: Run) -> None:
    with st.form("rename", border=False):
        name = st.text_input("Name of the run", run.name, max_chars=LONGEST_NAME)
        names = {
            run.model_id(old): st.text_input(f"Model {place}", old, max_chars=LONGEST_NAME)
            for place, old in enumerate(run.models, 1)
        }

        def rename() -> None:
            hosting.change_own(run, lambda now: now.renamed(name).with_models_renamed(names))

        if st.form_submit_button("Save", type="primary"):
            _then_close(rename)


@st.dialog("Remove a model")
def _remove_model(run: Run) -> None:
    _remove_one_of(run, run.models)


@st.dialog("Take back your model")
def _take_back(run: Run) -> None:
    _remove_one_of(run, saving.added_by_visitor(run))


def _remove_one_of(run: Run, models: Sequence[str]) -> None:
    if len(run.models) == 1:
        st.markdown("A run needs at least one model. Add another first, or delete the run.")
        return
    model = st.selectbox(
        "Its predictions are deleted for good",
        models,
        0 if len(models) == 1 else None,
        placeholder="Choose a model",
    )

    def remove(model_id: str) -> None:
        saving.remove_model(run, model_id)
        if state.view().model in (None, model_id):
            state.open_run(run.id)

    if st.button("Remove", type="primary", disabled=model is None) and model:
        _then_close(partial(remove, run.model_id(model)))


@st.dialog("Remove images or another file")
def _remove_extra(run: Run) -> None:
    role = st.selectbox(
        "The run's copy is deleted for good",
        run.extras,
        None,
        format_func=lambda role: f"{extras.TITLES[role]}: {run.extras[role].name}",
        placeholder="Choose a file",
    )

    def remove(role: str) -> None:
        with notices.reading_files() as progress:
            extras.remove(run, role, progress)

    if st.button("Remove", type="primary", disabled=role is None) and role:
        _then_close(partial(remove, role))


@st.dialog("Delete this run?")
def _delete(run: Run) -> None:
    decisions = f" and {counted(len(run.decisions), 'label decision')}" if run.decisions else ""
    st.markdown(
        f"**{widgets.literal(run.name)}** will be gone, with its uploaded files{decisions}, and its link "
        "will stop working for everybody."
    )

    def delete() -> None:
        hosting.delete_own(run)
        if named_blobs() is None:
            state.notify(f"The run is deleted, but its files are still on the server. {NOTHING_FREED}")
        state.open_run(None)
        tabs.show(tabs.OPEN)

    with st.container(horizontal=True):
        is_sure = st.button("Delete for good", type="primary")
        if st.button("Keep it"):
            st.rerun()
    if is_sure:
        _then_close(delete)
