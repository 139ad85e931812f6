"""A visitor without a browser: the real pages run, and their markup and downloads are kept to be read."""

import io
import json
import runpy
from types import SimpleNamespace

import lxml.html
import pandas as pd
import streamlit as st
from streamlit.testing.v1 import AppTest

from tests.conftest import ROOT
from unieval.dashboard import main, state
from unieval.dashboard.frame import share
from unieval.dashboard.state import session
from unieval.dashboard.widgets import component


class Visitor:
    def __init__(self, monkeypatch, page="overview", **view):
        self.page, self.drawn, self._downloads = page, {}, {}
        monkeypatch.setattr(component, "show", self._show)
        monkeypatch.setattr(share, "_download", lambda label, make, *_: self._downloads.update({label: make}))
        self.app = AppTest.from_string("import streamlit as st; st.session_state.job()", default_timeout=300)
        self.do(lambda: state.update(**view))

    def _show(self, markup, *styles, key, on_event=None, data=None, **_):
        tree = lxml.html.fragment_fromstring(markup, create_parent="div")
        self.drawn[key] = SimpleNamespace(tree=tree, on_event=on_event, data=data)

    def do(self, action=lambda: None):
        """One rerun, after a callback."""

        def job():
            action()
            self.page = state.take_next_page() or self.page
            self.drawn, self._downloads = {}, {}
            st.session_state.share = st.session_state.filters = True
            page = SimpleNamespace(run=lambda: runpy.run_path(str(ROOT / "pages" / f"{self.page}.py")))
            main._frame(self.page, page)

        self.call(job)

    def call(self, job):
        """One rerun that does nothing else."""

        def then_forget():
            try:
                job()
            finally:
                session.forget()

        self.app.session_state.job = then_forget
        self.app.run()
        assert not self.app.exception

    @property
    def view(self):
        return self.app.session_state.view

    def open(self, page, view=None):
        self.page = page
        self.do(lambda: view and st.session_state.update(view=view))

    def find(self, key, path="."):
        return self.drawn[key].tree.xpath(path) if key in self.drawn else []

    def text(self, key):
        return self.find(key)[0].text_content()

    def data(self, key):
        return self.drawn[key].data

    def send(self, key, payload):
        on_event = self.drawn[key].on_event
        self.do(lambda: on_event(payload))

    def click(self, key, element):
        self.send(key, json.loads(element.get("data-event")))

    def in_grid(self):
        """How many pairs the page's grid stands for."""
        return sum(int(total) for key in self.drawn for total in self.find(key, ".//@data-total"))

    def csv(self):
        return pd.read_csv(io.BytesIO(self._downloads["Selection (CSV)"]()))

    def coco(self):
        return json.loads(self._downloads["Their images' labels (COCO)"]())

    def report(self):
        return self._downloads["Report (HTML)"]()
