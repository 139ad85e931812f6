"""A count that differs from its namesake on another page says why, and errors are one click away."""

import re

import pytest

import unieval
from tests.dashboard.visitor import Visitor
from unieval.core.conditions import OBJECTS, Condition
from unieval.views.findings.scenes import _corner


@pytest.fixture(scope="module")
def groceries(samples):
    return unieval.evaluate(samples / "groceries/truth.json", samples / "groceries/baseline.json")


def test_a_cost_stands_beside_the_count_that_it_comes_from(monkeypatch, groceries):
    visitor = Visitor(monkeypatch, run="groceries")
    headers = [each.text_content() for each in visitor.find("outcomes", ".//th")]
    assert headers == ["Outcome", "Count", "Count with no threshold", "Cost in AP50"]
    cells = [each.text_content() for each in visitor.find("outcomes", ".//tr[contains(., 'Missed')]/td")]
    assert cells[1:3] == [
        f"{each.outcomes()['missed']:,}" for each in (groceries, groceries.at(confidence=0))
    ]
    assert "a cost has no confidence threshold" in visitor.text("outcomes")


def test_the_matrix_says_what_is_extra(monkeypatch):
    visitor = Visitor(monkeypatch, "matrix", run="groceries")
    assert any("join the false alarms in (extra)" in visitor.text(key) for key in visitor.drawn)


def test_a_count_in_the_grids_legend_opens_its_pairs(monkeypatch):
    visitor = Visitor(monkeypatch, "grid", run="groceries", selection=(Condition("size", high=0.01), OBJECTS))
    (key,) = visitor.find("grid", ".//*[@data-event][contains(., 'Missed')]")
    count = int(re.sub(r"\D", "", key.text_content()))
    assert 0 < count < visitor.in_grid()
    visitor.click("grid", key)
    assert visitor.in_grid() == count


def test_the_grid_puts_the_errors_first(monkeypatch, groceries):
    small = (Condition("size", high=0.002), OBJECTS)
    visitor = Visitor(monkeypatch, "grid", run="groceries", selection=small)
    visitor.send("grid", ["set", "order", "errors"])
    is_right = [
        bool(re.search("^Correct", tip, re.M)) for tip in visitor.find("grid", ".//*[@data-row]/@data-tip")
    ]
    chosen = groceries.where(*small).pairs
    assert visitor.in_grid() == len(chosen) and is_right == sorted(is_right) and any(is_right)
    assert is_right.count(False) == (chosen["outcome"] != "correct").sum()


def test_a_label_leaves_the_bottom_of_a_picture_to_an_object_there():
    assert _corner((0, 0.8, 0.15, 0.2)) == ".top"
    assert _corner((0.8, 0.8, 0.15, 0.2)) == ".top.right"
    assert _corner((0, 0, 0.15, 0.2)) == _corner((0.4, 0.4, 0.2, 0.2)) == ""
