"""Two models on one ground truth: the verdict, then scores, pictures, curves, matrix or subsets."""

import streamlit as st

from unieval.dashboard import compare, session
from unieval.dashboard import compare_sections as sections

current = session.current()

if len(current.run.models) < 2:
    compare.invite_second_model()
else:
    compare.choose_models(current)
    compared = compare.current(current)
    compare.caveats(current, compared)
    sections.headline(compared)

    match sections.choose_section():
        case "scores":
            left, right = st.columns(2)
            with left:
                sections.metrics(compared)
            with right:
                sections.classes(compared)
            sections.leaderboard(current, compared)
        case "pictures":
            sections.pictures(compared)
        case "curves":
            sections.curves(compared)
        case "matrix":
            sections.matrix_difference(compared)
        case "subsets":
            sections.regressions(compared)
