"""`show`: the dashboard on what is in memory.

Streamlit serves one app a process, so each dashboard is a process of its own: `dashboard.shown.py`.
"""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote_plus

import msgspec

from unieval.core.dataset import Dataset, Pictures
from unieval.core.errors import InputError
from unieval.evaluation.as_run import (
    disagreement,
    other_settings,
    start_of,
    threshold_of,
    with_added_variables,
)
from unieval.evaluation.pipe import FirstMessage, Given, Ready, Shown, Wanted, receive, send
from unieval.evaluation.results import Results
from unieval.store import manifests
from unieval.store.decisions import accepted
from unieval.store.parts import taken_apart
from unieval.store.run import unused_name
from unieval.views.notebook import frame

_SERVER = "unieval.dashboard.shown"
# They are meant for a team's server, and could open this one to others.
_NOT_INHERITED = ("UNIEVAL_NO_AUTH", "UNIEVAL_TOKEN", "UNIEVAL_ROOTS", "UNIEVAL_READ_ONLY")
_LONGEST_LINK = 30_000
_Series = Mapping[str, Mapping[str, Pictures]]  # by model, then by name


def show(
    models: Mapping[str, Results], *, height: int = 800, port: int | None = None, browser: bool = True
) -> "Dashboard":
    """Open the dashboard on evaluations that are in memory: in the cell in Jupyter, or else in a browser.

    It returns once the dashboard is up, and that lasts until `close` or the end of this process.

    Parameters
    ----------
    models
        Evaluations by name. They share their truth, settings and conditions; each has its own thresholds.
    height
        Of the frame in a notebook, in pixels.
    port
        By default any free one. Choose one that you have forwarded, if this runs on another machine.
    browser
        Outside a notebook, whether to open a browser and print the address.

    Returns
    -------
    Dashboard
        It has `url`, `close`, `wait` and `fixes`, and is a context manager.
    """
    named = _checked(models)
    if port is not None and not (isinstance(port, int) and 0 <= port <= 65535):
        raise InputError(f"port must be a whole number up to 65535, not {port!r}.")
    datasets = _sharing_pictures([with_added_variables(each) for each in named.values()])
    parts = dict(zip(named, map(taken_apart, datasets), strict=True))
    shown = {
        name: Shown(
            threshold_of(named[name]),
            dict(each.columns),
            {key: series.found.astype(bool).tobytes() for key, series in each.series.items()},
        )
        for name, each in parts.items()
    }
    first = next(iter(named.values()))
    opening = FirstMessage(shown, start_of(first.settings), first.conditions, port or 0)
    dashboard = Dashboard(opening, {name: each.series for name, each in parts.items()}, height)
    dashboard._present(browser)
    return dashboard


def _sharing_pictures(datasets: list[Dataset]) -> list[Dataset]:
    """It is enough that one model was given the images."""
    known = {each.images.names: each.pictures for each in datasets if each.pictures is not None}
    return [replace(each, pictures=each.pictures or known.get(each.images.names)) for each in datasets]


def _checked(models: Mapping[str, Results]) -> dict[str, Results]:
    if not (isinstance(models, Mapping) and models and all(isinstance(m, Results) for m in models.values())):
        raise InputError('show takes evaluations by name, as in {"old": a, "new": b}. For one, use a.show().')
    named: dict[str, Results] = {}
    for name, each in models.items():
        named[unused_name(str(name), named)] = each
    (first_name, first), *others = named.items()
    for name, each in others:
        both = f"“{first_name}” and “{name}” cannot share a dashboard"
        if why := disagreement(first.dataset, each.dataset):
            raise InputError(f"{both}: {why}. Show each on its own.")
        if keywords := other_settings(each.settings, first.settings):
            raise InputError(f"{both}: they match with other settings. Give the second .at({keywords}).")
        if set(each.conditions) != set(first.conditions):
            raise InputError(f"{both}: they are under other conditions. Call the same `where` on each.")
    if len(quote_plus(msgspec.json.Encoder(enc_hook=float).encode(first.conditions))) > _LONGEST_LINK:
        raise InputError(
            "These conditions list too many values for a link. Put the choice in a column of `metadata`, "
            "and call `where` on that."
        )
    return named


class Dashboard:
    """A running dashboard. Only this account on this machine can open its `url`."""

    url: str

    def __init__(self, opening: FirstMessage, series: _Series, height: int) -> None:
        self._height, self._owner = height, os.getpid()
        self._output: Any = None  # the notebook's handle on the frame
        self._drawn_by: object = None
        self._fixes: tuple[str, ...] = ()
        self._turn = threading.RLock()
        self._folder = tempfile.mkdtemp(prefix="unieval-")
        self._process = subprocess.Popen(
            [sys.executable, "-m", _SERVER, str(self._owner), self._folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parents[2],
            env={name: value for name, value in os.environ.items() if name not in _NOT_INHERITED},
            start_new_session=True,  # Interrupting a cell signals the kernel's whole group.
        )
        assert self._process.stdin and self._process.stdout
        self._replies, self._requests = self._process.stdin, self._process.stdout
        atexit.register(self._stop)
        try:
            send(self._replies, opening)
            self._ready = receive(self._requests, Ready)
        except BaseException as error:
            self._stop()
            self._close_pipes()
            if not isinstance(error, EOFError | OSError):
                raise
            advice = f" Is the port {opening.port} in use?" if opening.port else ""
            raise InputError(
                f"The dashboard could not start, and has written why to stderr.{advice}"
            ) from None
        self.url = self._ready.url
        self._lending = threading.Thread(target=self._lend, args=(series,), daemon=True)
        self._lending.start()

    def close(self) -> None:
        """Stop it, and remove all that it kept."""
        self._stop()
        if self._output:
            self._output.update(self._forms(), raw=True)

    def fixes(self) -> tuple[str, ...]:
        """The label fixes and edits made in it, for `Evaluation.corrected`. They outlast `close`."""
        with self._turn:
            for run in filter(None, map(manifests.read, Path(self._folder).glob("runs/*.json"))):
                self._fixes = accepted(run)
            return self._fixes

    def wait(self) -> None:
        """Keep a script alive for the dashboard, until Ctrl-C. That closes it."""
        with self, suppress(KeyboardInterrupt):
            while self._lending.is_alive():
                self._lending.join(0.5)  # Windows delivers Ctrl-C only between waits.

    @property
    def closed(self) -> bool:
        return self._process.poll() is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return "<Dashboard: closed>" if self.closed else f"<Dashboard: {self.url}>"

    def _repr_html_(self) -> str:
        return frame.closed() if self.closed else frame.live(self._ready.for_frame, self.url, self._height)

    def _ipython_display_(self) -> None:
        """`show` has drawn it already, so it does not appear again as the same cell's value."""
        if self._drawn_by is None or self._drawn_by is not _running_cell():
            self._draw()

    def _present(self, browser: bool) -> None:
        if hasattr(_shell(), "kernel"):
            self._draw()
        elif browser:
            print(f"unieval is showing it at {self.url} until this program ends.", file=sys.stderr)
            if link := self._ready.for_browser:
                threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()

    def _draw(self) -> None:
        from IPython.display import DisplayHandle

        self._output, self._drawn_by = self._output or DisplayHandle(), _running_cell()
        self._output.display(self._forms(), raw=True)

    def _forms(self) -> dict[str, str]:
        return {"text/html": self._repr_html_(), "text/plain": repr(self)}

    def _lend(self, series: _Series) -> None:
        """Hand over each picture and label map when the server asks, so that none is copied beforehand."""
        with suppress(EOFError, OSError):
            while True:
                wanted = receive(self._requests, Wanted)
                try:
                    given = Given(series[wanted.model][wanted.series].read(wanted.image))
                except Exception as error:  # It may be the user's own code, and the server is waiting.
                    given = Given(refusal=str(error) or type(error).__name__)
                send(self._replies, given)
        self._stop()
        self._close_pipes()

    def _stop(self) -> None:
        if os.getpid() == self._owner:  # A forked worker has a copy of this object.
            self._process.kill()
            self._process.wait()
            with self._turn:
                self.fixes()
                shutil.rmtree(self._folder, ignore_errors=True)
            atexit.unregister(self._stop)

    def _close_pipes(self) -> None:
        self._requests.close()
        with suppress(OSError):
            self._replies.close()


def _shell() -> Any:
    """IPython's, if this runs in it."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _running_cell() -> object:
    """An object that is the same for as long as one cell runs."""
    return _shell() and _shell().displayhook.exec_result
