"""Messages on a page name its controls, never the library's keywords."""

import re

import pytest

from tests.conftest import ROOT
from tests.dashboard.visitor import Visitor
from unieval.cli.serve import serve
from unieval.dashboard.controls import LABELS, naming_controls


def test_a_refused_setting_is_named_as_on_screen(monkeypatch):
    visitor = Visitor(monkeypatch, "probability", run="groceries")
    visitor.app.session_state.advanced = True
    visitor.do()
    visitor.app.number_input("iou_weight").set_value(0.9)
    visitor.do()
    said = "“Weight of class (λ1)” and “Weight of overlap (λ2)” must be 0 or more, and add up to 1 at most."
    assert said in [each.value for each in visitor.app.text]


def test_every_option_that_a_reader_names_has_a_control_or_a_flag():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "unieval/readers").rglob("*.py"))
    named = set(re.findall(r'[Tt]he option "(\w+)"', source))
    assert len(named) > 5 and named <= {*LABELS, *(each.name for each in serve.params)}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('Say it with the option "classes".', "Say it under “The model's classes”."),
        ('The option "sigmas" sets them.', "The command's --sigmas sets them."),
        ('No column "class_weight" in min_overlap.csv.', 'No column "class_weight" in min_overlap.csv.'),
    ],
)
def test_options_are_renamed_and_users_text_is_not(text, said):
    assert naming_controls(text) == said
