"""The dashboard. Start it with `unieval` or `streamlit run app.py`."""

from functools import partial
from importlib import import_module

import streamlit as st

from unieval.dashboard.server.launch import MIDDLEWARE, apologise, import_first_screen, lifespan


def main() -> None:
    import_module("unieval.dashboard.main").main()


# The pages take a second to import, which can pass while the browser loads its own code.
starting = partial(lifespan, warm_up=import_first_screen)
app = st.App(main, middleware=MIDDLEWARE, lifespan=starting, on_script_error=apologise)
