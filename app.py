"""The dashboard. Start it with `unieval` or `streamlit run app.py`."""

import streamlit as st

from unieval.dashboard.launch import MIDDLEWARE, apologise, lifespan, main

app = st.App(main, middleware=MIDDLEWARE, lifespan=lifespan, on_script_error=apologise)
