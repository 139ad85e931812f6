"""The visitor's `View`: read it, change it, and keep the URL in step."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec
import streamlit as st

from unieval.core.conditions import Condition
from unieval.core.errors import InputError
from unieval.dashboard.state.view import View, from_query, to_query
from unieval.dashboard.streamlit_internals import came_by_back_or_forward

Options = TypeVar("Options", bound=msgspec.Struct)


def view() -> View:
    if "view" not in st.session_state:
        st.session_state.view, garbled = from_query(st.query_params.to_dict())
        if garbled:
            notify(f"Part of this link could not be read ({', '.join(garbled)}), so that part is left out.")
    return st.session_state.view


def update(**changes: Any) -> None:
    changed = msgspec.structs.replace(view(), **changes)
    if changed != view():
        st.session_state.view = changed


def open_run(run: str | None, model_id: str | None = None) -> None:
    """Start afresh: conditions and options name one run's classes and metadata."""
    st.session_state.view = View(run=run, model=model_id)


def select(conditions: Iterable[Condition]) -> None:
    update(selection=tuple(conditions))


def set_filter(variable: str, condition: Condition | None) -> None:
    """Replace or remove the filter on one variable."""
    others = tuple(each for each in view().filters if each.variable != variable)
    update(filters=(*others, condition) if condition else others)


def options(kind: type[Options]) -> Options:
    """A page's own choices: a frozen Struct with `omit_defaults` whose every field has a default."""
    try:
        return msgspec.convert(view().options.get(_name(kind), {}), kind)
    except msgspec.ValidationError:
        notify(f"This link's {_name(kind)} options could not be read, so they are left out.")
        _store(kind())
        return kind()


def set_options(kind: type[Options], **changes: Any) -> None:
    _store(msgspec.structs.replace(options(kind), **changes))


def without_options(of: View, kind: type) -> View:
    others = {name: fields for name, fields in of.options.items() if name != _name(kind)}
    return msgspec.structs.replace(of, options=others)


def _name(kind: type) -> str:
    return kind.__name__.removesuffix("Options").lower()


def _store(chosen: msgspec.Struct) -> None:
    stored = view().options | {_name(type(chosen)): msgspec.to_builtins(chosen)}
    update(options={name: fields for name, fields in stored.items() if fields})


def follow_history() -> None:
    """After the browser's Back or Forward, the address is the view."""
    # Comparing addresses instead would undo a change whenever a click overtook the address's update.
    if came_by_back_or_forward() and st.query_params:
        st.session_state.pop("view", None)


def browser_lags() -> bool:
    """Whether the browser may still hold another run's controls. It gets the address after all of them."""
    return st.query_params.get("run") != view().run


def while_this_run_is_open(callback: Callable[[], None]) -> Callable[[], None]:
    """The page stays on screen while the next run loads, and a click on it is not about that run."""
    run = view().run
    return lambda: callback() if view().run == run else None


def write_url() -> None:
    query = to_query(view())
    if st.query_params.to_dict() != query:
        st.query_params.from_dict(query)


def go_to(page: str) -> None:
    """Open another page, by its file's stem. Unlike `st.switch_page`, this works in a callback."""
    st.session_state.next_page = page


def take_next_page() -> str | None:
    return st.session_state.pop("next_page", None)


def notify(text: str) -> None:
    """Tell the visitor something, at the top of the page, until they next act."""
    st.session_state.setdefault("notices", []).append(text)


@contextmanager
def notifying() -> Iterator[None]:
    """For a callback: what refuses the visitor's action ends the block, and becomes a notice."""
    try:
        yield
    except InputError as error:
        notify(str(error))


def take_notices() -> list[str]:
    st.session_state.notices_shown = list(dict.fromkeys(st.session_state.pop("notices", [])))
    return st.session_state.notices_shown


def redraw() -> None:
    """Rerun though the visitor has not acted, and so keep the notices."""
    for notice in st.session_state.get("notices_shown", []):
        notify(notice)
    st.rerun()
