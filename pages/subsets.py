import streamlit as st

from unieval.dashboard.sections.subsets import controls, listing, panels
from unieval.dashboard.state import session
from unieval.dashboard.widgets import attributes, grid

current = session.current()
attributes.attribute_news(current.filtered, "subsets")
shown = listing.listing(current.filtered, attributes.held(current.filtered, "subsets"))

left, right = st.container(key="ranking-beside-grid").columns([0.64, 0.36], gap="small")
with left, st.container(gap="xsmall"):
    controls.draw(shown)
    panels.ranking(shown)

rows = st.expander("These rows as a table, with every column", key="subset-frame", on_change="rerun")
if rows.open:
    with rows:
        panels.dataframe(shown)
looks = st.expander("Concepts and visual clusters", key="subset-looks", on_change="rerun")
if looks.open:
    with looks:
        attributes.controls(current)

with right, st.container(gap="xsmall"):
    panels.explanation(current, shown)
    grid.panel(current.selected, key="subsets-grid", columns=6, rows=6 if current.view.subset else 8)
