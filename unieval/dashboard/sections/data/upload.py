"""The forms that take files: a new run, and more models for one that exists.

They are forms because Streamlit keeps a form's button off until its uploads have arrived.
"""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial

import streamlit as st

from unieval.dashboard import state, widgets
from unieval.dashboard.sections.data import extras, saving, tabs
from unieval.dashboard.sections.data.asking import Attempt, Save, finish
from unieval.dashboard.sections.data.slots import Slot
from unieval.dashboard.sections.data.submission import Submission
from unieval.dashboard.server import hosting
from unieval.dashboard.streamlit_internals import release_uploads
from unieval.readers import TEMPLATES
from unieval.store import Run
from unieval.store.run import LONGEST_NAME

_TRUTH = Slot("truth", "Ground truth", "COCO, YOLO, VOC, a table… or one file with everything.")
_PREDICTIONS = Slot("predictions", "Predictions", "As your tool wrote them. Add several to compare models.")
_IMAGES = Slot("images", "Images", "Optional: they let you see the errors. A ZIP is quickest.")
_MORE = Slot("more", "Predictions", "The run's ground truth and images are used again.")
_LATE_IMAGES = Slot("late", "Images", "They are added to those that the run has.")
_AGAIN = Slot("again", "The original", "The same file, folder or ZIP that was first brought.")
_TRAINING = {
    "training": Slot("training", "Labels", "In any format. Pictures that lie with them are used too."),
    "training_images": Slot("training-images", "Images", "Optional: they show copies of test images."),
}
_SIDE_FILES = {
    "classes": ("Class names", "One name a line, or data.yaml, in the order of the class numbers."),
    "hierarchy": ("Class groups", "Nested JSON or YAML, or a table of paths. It folds the matrix."),
    "metadata": ("Image metadata", "A table with a row for each image, such as its weather or camera."),
    "embeddings": ("Embeddings", "An .npy array with a row for each image or object. It lays out the grid."),
    "image_labels": ("Image-level labels", "Open Images' table of the classes verified in each image."),
    "training": ("Training labels", "One file or ZIP, with any pictures. It tells rare from hard."),
}
_TRAINING_METADATA = {"training_metadata": ("Training metadata", "The same columns as the test images have.")}


@contextmanager
def _form(key: str, attempt: Attempt, *slots: Slot) -> Iterator[list[Submission]]:
    """A form that opens with these slots, side by side. Yields what is in each."""

    def in_turn() -> Iterator[tuple[Slot, AbstractContextManager[object]]]:
        return zip(slots, st.columns(len(slots)) if len(slots) > 1 else [nullcontext()], strict=True)

    for slot, place in in_turn():
        with place:
            slot.heading()
    with st.form(key, border=False, enter_to_submit=False):
        submitted = []
        for slot, place in in_turn():
            with place:
                submitted.append(slot.field(attempt.id, several=slot in (_PREDICTIONS, _MORE)))
        yield submitted


def new_run() -> None:
    attempt = st.session_state.setdefault("upload", Attempt())
    with _form("new-run", attempt, _TRUTH, _PREDICTIONS, _IMAGES) as (truth, predictions, images):
        with st.expander("Name, class names, metadata and more", type="compact"):
            name = st.text_input(
                "Name of the run",
                max_chars=LONGEST_NAME,
                placeholder="By default, from the names of the files",
                key=f"name-{attempt.id}",
            )
            others = _side_files(f"upload-{attempt.id}")
            models = predictions.by_model(_together(f"together-{attempt.id}"))
        save = partial(saving.create, name, truth, models, others | {"images": images})
        if run := _finish("upload", "Evaluate", save, [truth, predictions, images]):
            _open(run, None)


@st.dialog("Add a model", width="large")
def add_model(run: Run) -> None:
    attempt = st.session_state.setdefault("addition", Attempt())
    with _form("add-model", attempt, _MORE) as (submitted,):
        models = submitted.by_model(_together("more-together"))
        if run.kind != "saved":
            st.caption("This run comes from the command line, so you get a private copy with the new model.")
        elif not hosting.owns(run):
            widgets.message(
                "This is somebody else's run. Everybody who opens it will see your model and its "
                "predictions. You can take it back here, from this browser. If you change how the ground "
                "truth is read, you get a private copy instead.",
                "info",
            )
        if grown := _finish("addition", "Add", partial(saving.add_models, run, models), [submitted]):
            _open(grown, grown.model_id(grown.models[-1]))


@st.dialog("Add images or other files", width="medium")
def add_extras(run: Run) -> None:
    attempt = st.session_state.setdefault("addition", Attempt())
    with _form("add-extras", attempt, _LATE_IMAGES) as (images,):
        instead = "images" in run.extras and st.checkbox("Replace all the run's images with these")
        submitted = {"images": images} | _side_files(f"addition-{attempt.id}")
        save = partial(extras.add, run, submitted, replace_images=instead, agreed=attempt.to_agree)
        if grown := _finish("addition", "Replace" if attempt.to_agree else "Add", save, [images]):
            _open(grown, state.view().model)


@st.dialog("Add the training set", width="large")
def add_training(run: Run) -> None:
    attempt = st.session_state.setdefault("addition", Attempt())
    st.caption("It tells what is rare from what is hard, and finds the test images that were trained on.")
    with _form("add-training", attempt, *_TRAINING.values()) as brought:
        submitted = dict(zip(_TRAINING, brought, strict=True))
        with st.expander("Metadata", type="compact"):
            submitted |= _side_files(f"addition-{attempt.id}", _TRAINING_METADATA)
        save = partial(extras.add, run, submitted, agreed=attempt.to_agree)
        if grown := _finish("addition", "Replace" if attempt.to_agree else "Add", save, submitted.values()):
            _open(grown, state.view().model)


@st.dialog("Add the file again", width="medium")
def mend(run: Run) -> None:
    attempt = st.session_state.setdefault("addition", Attempt())
    with _form("mend", attempt, _AGAIN) as (submitted,):
        if _finish("addition", "Mend", partial(saving.mend, run, submitted), [submitted]):
            st.rerun()


def empty(form: str) -> None:
    """Forget a form's files and problems."""
    st.session_state[form] = Attempt()


def templates() -> None:
    with st.popover("Templates", icon=":material/download:", type="tertiary"):
        st.caption("Small tables to fill in, if your tool writes none of the usual formats.")
        for name, content in TEMPLATES.items():
            st.download_button(widgets.literal(name), content, name, on_click="ignore", type="tertiary")


def _side_files(key: str, kinds: dict[str, tuple[str, str]] = _SIDE_FILES) -> dict[str, Submission]:
    with st.grid(2):
        files = {
            role: st.file_uploader(title, help=help, key=f"{role}-{key}")
            for role, (title, help) in kinds.items()
        }
    return {role: Submission([(file.name, file.getvalue())]) for role, file in files.items() if file}


def _together(key: str) -> bool:
    return st.checkbox(
        "The prediction files are parts of one model",
        key=key,
        help="Otherwise each file or folder is a model, also in a ZIP. Text and XML files go together.",
    )


def _finish(form: str, label: str, save: Save, submitted: Iterable[Submission]) -> Run | None:
    run = finish(st.session_state[form], form, label, save, in_dialog=form != "upload")
    if run is None:
        return None
    for slot in submitted:
        if slot.note:
            state.notify(slot.note)
    release_uploads()
    for each in ("upload", "addition"):  # Both forms' files are gone.
        empty(each)
    return run


def _open(run: Run, model_id: str | None) -> None:
    state.open_run(run.id, model_id)
    tabs.show(tabs.THIS_RUN)
    st.rerun()
