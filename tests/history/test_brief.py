"""The brief: what it says, against counts made here."""

import json
import re

import lxml.html
import pytest

import unieval
from tests.comparison.worlds import classifiers, detectors

JARGON = r"\b(m?AP\d*|IoU|F1|[Pp]recision|[Rr]ecall|bootstrap|interval|p-value|TP|FP|FN|significant)\b"


@pytest.fixture(scope="module")
def coco(real_data):
    truth = json.loads((real_data / "coco" / "instances_gt.json").read_text())

    def model(name, keep=lambda _: True):
        found = json.loads((real_data / "coco" / f"pred_{name}_bbox.json").read_text())
        return unieval.evaluate(truth, list(filter(keep, found)))

    return model


@pytest.fixture
def brief(tmp_path):
    def write(model, **keywords):
        page = lxml.html.parse(model.report(tmp_path / "brief.html", brief=True, **keywords)).getroot().body
        assert not re.search(JARGON, lxml.html.tostring(page, encoding="unicode").split("<aside")[0])
        assert not re.search(
            JARGON, " ".join(each.text_content() for each in page.xpath("table|main|footer"))
        )
        return page

    return write


def said(page, path):
    return [" ".join(each.text_content().split()) for each in page.xpath(path)]


def line(page, title):
    return said(page, f".//tr[starts-with(th, '{title}')]/td")


def mistakes(model):
    """By class, from the pairs."""
    pairs = model.pairs[~model.pairs["outcome"].isin(["correct", "ignored"])]
    misses = pairs["true_class"][pairs["leading"]].astype(str).value_counts()
    return misses, pairs["predicted_class"][pairs["outcome"] != "missed"].astype(str).value_counts()


def test_its_numbers_gains_and_losses(coco, brief):
    old, new = coco("ssdlite_mnv2"), coco("detr_r50")
    page = brief(old, name="SSDLite", others={"DETR": new})
    assert said(page, ".//h1") == ["DETR is better than SSDLite"]
    assert line(page, "Threshold") == [f"{old.confidence:g}", f"{new.confidence:g}"]
    before, after = mistakes(old), mistakes(new)
    for at, title in enumerate(("Not found per 100", "Wrong predictions per 100")):
        assert line(page, title) == [f"{100 * each[at].sum() / 206:.0f}" for each in (before, after)]
    totals = [each[0].add(each[1], fill_value=0) for each in (before, after)]
    growth = totals[1].sub(totals[0], fill_value=0)
    gains, losses = (said(section, "article/h3") for section in page.xpath(".//section"))
    assert growth[gains].tolist() == sorted(growth)[:3]
    assert growth[losses].tolist() == sorted(growth)[::-1][:3]
    assert all(article.xpath(".//*[@role='img']") for article in page.xpath(".//article"))


def test_a_lost_class_is_in_the_headline(coco, brief):
    page = brief(
        coco("ssdlite_mnv2"), name="old", others={"new": coco("detr_r50", lambda p: p["category_id"] != 3)}
    )
    assert said(page, ".//h1") == ["new is better than old, but worse on car"]


def test_one_class_at_a_promised_precision(coco, brief):
    old, new = (coco(name).where(**{"class": "person"}) for name in ("ssdlite_mnv2", "detr_r50"))
    page = brief(old, name="SSDLite", others={"DETR": new}, precision=0.9)
    promised = [each.thresholds(precision=0.9).loc["person"] for each in (old, new)]
    assert line(page, "Threshold") == [f"{each['threshold']:g}" for each in promised]
    assert line(page, "Not found") == [f"{each['misses_per_100_images']:.0f}" for each in promised]
    assert "at least 90 in 100 reports should be right" in page.text_content()
    assert len(said(page, ".//h3[contains(., 'by size')]")) >= 2


def test_thresholds_by_class_and_one_model(coco, brief):
    model = coco("detr_r50").at(confidence=0.5).at(confidence={"car": 0.96, "person": 0.92})
    page = brief(model, name="DETR")
    assert line(page, "Threshold") == ["person 0.92, car 0.96, all others 0.5"]
    assert said(page, ".//h1") == [f"DETR gets {100 * model.metrics()['recall']:.0f} of 100 objects right"]
    misses, false_alarms = mistakes(model)
    assert (
        said(page, ".//article/p")[0]
        == f"{misses['person']} unfound objects and {false_alarms['person']} wrong predictions."
    )


def test_every_alert_is_on_it(coco, brief):
    half = coco("detr_r50", lambda each: each["image_id"] < 200_000)
    page = brief(coco("ssdlite_mnv2"), others={"half": half})
    alerts = said(page, ".//aside//li")
    assert len(alerts) == len(half.alerts) > 0
    assert all(
        each.startswith(f"half: {alert[:60]}") for each, alert in zip(alerts, half.alerts, strict=True)
    )


def test_equal_models_get_no_winner(brief):
    a, b = detectors(0, 200, (1, 1))
    page = brief(a, name="a", others={"b": b})
    assert said(page, ".//h1") == ["No clear difference between a and b"]
    assert all(each.endswith("may be chance.") for each in said(page, ".//article/p"))


def test_of_many_it_takes_the_latest_and_the_best_earlier(brief):
    first, *others = classifiers(0, 2000, (1, 2.4, 1.5, 1.6))
    page = brief(first, name="e1", others=dict(zip(("e2", "e10", "e3"), others, strict=True)))
    assert said(page, ".//h1") == ["e2 is better than e10"]
    assert line(page, "Not recognised")[0] == f"{100 - 100 * others[0].metrics()['accuracy']:.0f}"


def test_names_stay_text_and_a_filter_never_flatters(brief):
    a, b = (each.where(true_size=(None, 0.005)) for each in detectors(0, 100, (0, 2)))
    page = brief(a, name="<script>a", others={"<img b>": b})
    assert said(page, ".//h1") == ["<img b> is better than <script>a"]
    assert line(page, "Wrong predictions") == ["n/a", "n/a"]
