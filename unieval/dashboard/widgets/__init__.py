"""Small pieces that several pages use."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import msgspec
import streamlit as st

from unieval.core.conditions import Conditions
from unieval.core.words import code_span
from unieval.dashboard import state
from unieval.dashboard.controls import naming_controls
from unieval.dashboard.streamlit_internals import Container

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

literal = code_span


def message(text: str, kind: str = "warning") -> None:
    """An "error", "warning" or "info" whose text may quote users' files."""
    with st.container(key=f"message-{kind}-{abs(hash(text))}"):
        st.text(naming_controls(text), width="stretch")


@contextmanager
def message_row(text: str, kind: str) -> Iterator[None]:
    """A compact message, with room for a button beside it."""
    key = f"message-{kind}-row-{abs(hash(text))}"
    with row(key=key, wrap=False):
        st.text(naming_controls(text), width="stretch")
        yield


def bound(
    widget: Callable[..., Any],
    label: str,
    *args: Any,
    key: str,
    value: Any,
    on_change: Callable[[Any], None],
    in_any_run: bool = False,
    **kwargs: Any,
) -> None:
    """A widget that shows `value` from the view, and hands a new value to `on_change`.

    A change counts only for the run that it was drawn for, unless it is `in_any_run`.
    """
    if "format_func" in kwargs:
        kwargs["format_func"] = _told_apart(args[0], kwargs["format_func"])
    # The browser holds a choice by its label, which can change while the value stays.
    has_steady_label = "format_func" not in kwargs or value == []
    default = _as_default(widget, value, args[0] if args else ()) if has_steady_label else {}
    held = st.session_state.setdefault("values_in_browser", {})
    if not state.browser_lags():
        held[key] = value
    # Sending a value that the browser already shows would double its work on every click.
    if not default or st.session_state.get(key) != value or held.get(key, value) != value:
        st.session_state[key] = value

    def report() -> None:
        new = st.session_state[key]
        # Any click sends every control's value, and Streamlit takes the last run's for a change.
        is_echo = state.browser_lags() and (new == held.get(key) or not _is_offered(widget, new, args))
        if not is_echo:
            on_change(new)

    callback = report if in_any_run else state.while_this_run_is_open(report)
    widget(label, *args, key=key, on_change=callback, **default, **kwargs)


def _is_offered(widget: Callable[..., Any], value: Any, args: tuple[Any, ...]) -> bool:
    match widget.__name__:
        case "multiselect":
            return all(each in args[0] for each in value)
        case "selectbox" | "segmented_control":
            return value in args[0]
    return True


def _told_apart(options: Iterable[Any], title: Callable[[Any], str]) -> Callable[[Any], str]:
    """To the browser, two options with one label are one option."""
    uses = Counter(map(title, options))
    return lambda option: f"{title(option)} ({option})" if uses[title(option)] > 1 else title(option)


def _as_default(widget: Callable[..., Any], value: Any, options: Any) -> dict[str, Any]:
    """What makes a widget start at `value` if the browser draws it late, as it does in a popover."""
    match widget.__name__:
        case "multiselect" if all(each in options for each in value):
            return {"default": value}
        case "selectbox" if value in options:
            return {"index": list(options).index(value)}
        case "slider":
            return {"value": value}
    return {}


def option(widget: Callable[..., Any], label: str, *args: Any, of: type, field: str, **kwargs: Any) -> None:
    """A widget for one field of a page's options."""
    value = getattr(state.options(of), field)
    bound(
        widget,
        label,
        *args,
        key=f"{of.__name__}-{field}",
        value=list(value) if isinstance(value, tuple) else value,
        on_change=lambda new: state.set_options(of, **{field: tuple(new) if isinstance(new, list) else new}),
        **kwargs,
    )


def one_of_few(label: str, titles: Mapping[Any, str], **kwargs: Any) -> None:
    """A `bound` row of buttons, of which one is always pressed. Only screen readers get its label."""
    look = {"required": True, "label_visibility": "collapsed", **kwargs}
    bound(st.segmented_control, label, list(titles), format_func=titles.get, **look)


def any_of_many(label: str, options: Sequence[Any], **kwargs: Any) -> None:
    """A `bound` list to pick from. Only screen readers get its label."""
    bound(st.multiselect, label, options, label_visibility="collapsed", select_all=False, **kwargs)


def row(**kwargs: Any) -> Container:
    """Controls side by side."""
    return st.container(horizontal=True, vertical_alignment="center", gap="xsmall", **kwargs)


def chart(figure: "Figure | None", key: str, why_none: str = "") -> None:
    if figure is None:
        st.caption(why_none)
    else:
        st.plotly_chart(figure, key=key, config={"displayModeBar": False})


def chapter(title: str) -> None:
    st.header(title, anchor=False)


def section(title: str, help: str | None = None) -> None:
    st.subheader(title, anchor=False, help=help)


@contextmanager
def card(title: str, help: str | None = None) -> Iterator[None]:
    """A titled box, as tall as the others in its row."""
    with st.container(border=True, height="stretch", gap="xsmall"):
        section(title, help)
        yield


def open_objects(conditions: Any) -> None:
    """Select conditions, as a view sent them, and show their pictures."""
    state.select(msgspec.convert(conditions, Conditions))
    state.go_to("grid")
