"""Two models: the verdict, then scores, pictures, curves, matrix, subsets or all models."""

import streamlit as st

from unieval.dashboard import compare, session
from unieval.dashboard import compare_sections as sections

current = session.current()

if len(current.run.models) < 2:
    compare.invite_second_model()
else:
    controls = compare.choose_models(current)
    compared = compare.current(current)
    with controls:
        compare.choose_thresholds(compared)
    compare.caveats(current, compared)
    sections.headline(compared)

    match sections.choose_section():
        case "scores":
            left, right = st.columns(2)
            with left:
                sections.metrics(compared)
            with right:
                sections.classes(compared)
        case "pictures":
            sections.pictures(compared)
        case "curves":
            sections.curves(compared)
        case "matrix":
            sections.matrix_difference(compared)
        case "subsets":
            sections.regressions(compared)
        case "models":
            sections.leaderboard(current, compared)
