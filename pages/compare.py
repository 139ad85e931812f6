"""Two models: the verdict, then scores, pictures, curves, matrix, subsets or all models."""

import streamlit as st

from unieval.dashboard.sections.compare import choices, models
from unieval.dashboard.sections.compare import results as sections
from unieval.dashboard.sections.slices import pair
from unieval.dashboard.state import session

current = session.current()

if len(current.run.models) < 2:
    choices.invite_second_model(current.run)
elif compared := choices.choose(models.open_on_latest(current)):
    pair.use(current.run, *compared.names)  # the gates go on with these two
    choices.caveats(compared)
    models.flags(current, compared)
    sections.headline(compared)

    match sections.choose_section(compared):
        case "scores":
            left, right = st.container(key="scores").columns(2)
            with left:
                sections.metrics(compared)
            with right:
                sections.classes(compared)
        case "pictures":
            sections.pictures(current.run, compared)
        case "curves":
            sections.curves(compared)
        case "matrix":
            sections.matrix_difference(compared)
        case "subsets":
            sections.subsets(compared, "worse")
        case "gains":
            sections.subsets(compared, "better")
        case "models":
            models.overview(current, compared)
