"""The server behind `unieval.show`: `python -m` this, with the program's process id and a temporary folder.

It talks to that program over stdin and stdout, and removes the folder when either of them ends.
"""

import os
import shutil
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlencode

import numpy as np
import psutil
import streamlit as st

from unieval.core.errors import InputError
from unieval.dashboard.server import frames, hosting
from unieval.dashboard.server.launch import for_browser, launch
from unieval.dashboard.state.view import View, to_query
from unieval.evaluation.pipe import FirstMessage, Given, Ready, Wanted, receive, send
from unieval.store import Held, Model, Run, new_id
from unieval.store.parts import Parts, put_together

_WATCH_SECONDS = 0.25


class _Program:
    def __init__(self) -> None:
        # Anything that is printed would garble the messages.
        self.requests, self.replies = os.fdopen(os.dup(1), "wb"), os.fdopen(os.dup(0), "rb")
        os.dup2(2, 1)
        self._turn = threading.Lock()

    def ask(self, model: str, series: str, image: int) -> bytes | None:
        with self._turn:
            send(self.requests, Wanted(model, series, image))
            given = receive(self.replies, Given)
        if given.refusal:
            raise InputError(given.refusal)
        return given.content


@dataclass(frozen=True, eq=False)
class _Borrowed:
    """Pictures or label maps that the program holds."""

    found: np.ndarray
    ask: Callable[[int], bytes | None]

    def read(self, image: int) -> bytes | None:
        return self.ask(image) if self.found[image] else None


def _run_of(opening: FirstMessage, program: _Program) -> Run:
    models = {}
    for name, shown in opening.models.items():
        series = {
            each: _Borrowed(np.frombuffer(flags, bool), partial(program.ask, name, each))
            for each, flags in shown.found.items()
        }
        held = Held.of(put_together(Parts(shown.columns, series)))
        models[name] = Model(held, threshold=shown.threshold)
    return Run(
        id=new_id(), name="In memory", kind="command", truth=held, by_model=models, start=opening.start
    )


def _serve(program: _Program) -> None:
    opening = receive(program.replies, FirstMessage)
    run = _run_of(opening, program)
    hosting.offer(run)
    view = urlencode(to_query(View(run=run.id, filters=opening.conditions)))
    settings = {"server.address": "127.0.0.1", "server.port": opening.port, "server.baseUrlPath": ""}
    del opening

    def tell(link: str, sign_in: str) -> None:
        query = f"{sign_in}&{view}" if sign_in else f"?{view}"
        url, has_screen = link + query, os.environ.get("BROWSER") or not st.get_option("server.headless")
        opened = (for_browser(link, query) if sign_in else url) if has_screen else None
        send(program.requests, Ready(url, f"{url}&{frames.PARAMETER}={frames.KEY}", opened))

    launch(settings | {"logger.level": "warning"}, browser=False, tell=tell)


def _end_with(process_id: int, folder: str) -> None:
    """The pipe cannot tell: a data loader's workers hold it open after their parent is killed."""
    with suppress(psutil.NoSuchProcess):
        program = psutil.Process(process_id)
        while program.is_running() and program.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_SECONDS)
    _end(folder)


def _end(folder: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def main(process_id: int, folder: str) -> None:
    os.environ["UNIEVAL_HOME"] = folder
    threading.Thread(target=_end_with, args=(process_id, folder), daemon=True).start()
    with suppress(EOFError, BrokenPipeError, InputError):  # The program is gone, or says what went wrong.
        _serve(_Program())
    _end(folder)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
