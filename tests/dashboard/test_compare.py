"""The Compare page and its part of Share, on real models."""

import html
import json

import pytest

import unieval
from tests.dashboard.test_counts import number
from tests.dashboard.visitor import Visitor
from unieval import store
from unieval.core.conditions import Condition
from unieval.readers import Files


def saved(folder, kept, **choices):
    """A run of the models that `kept` names, each with its predictions on a slice of the images."""
    truth = (folder / "instances_gt.json").read_bytes()
    ids = sorted(each["id"] for each in json.loads(truth)["images"])
    with store.Intake() as intake:

        def keep(content):
            return intake.keep(Files("file.json", {"file.json": content}))

        models = {}
        for name, (file, part) in kept.items():
            records = json.loads((folder / f"pred_{file}.json").read_bytes())
            content = json.dumps([each for each in records if each["image_id"] in ids[part]]).encode()
            models[name] = store.Model(keep(content), store.Choices(**choices))
        run = store.Run(id=store.new_id(), name="coco", kind="saved", truth=keep(truth), by_model=models)
        return store.add(run).id


def button(visitor, words):
    return next(each for each in visitor.app.button if words in each.label)


def press(visitor, widget):
    """The widget's callback runs before the next rerun."""
    widget.click()
    visitor.do()


@pytest.mark.parametrize(("section", "way"), [("subsets", "worse"), ("gains", "better")])
def test_each_row_opens_what_it_counts(monkeypatch, real_data, section, way):
    whole = {"DETR": ("detr_r50_bbox", slice(None)), "SSDLite": ("ssdlite_mnv2_bbox", slice(None))}
    run, key = saved(real_data / "coco", whole), f"subsets-{way}"
    visitor = Visitor(monkeypatch, "compare", run=run, options={"compare": {"section": section}})
    start = visitor.view
    for side in ("objects", "predictions"):
        rows = visitor.find(key, f".//*[@data-side='{side}']//tr[@data-event]")
        assert rows
        for row in rows[:2]:
            cells = [each.text_content() for each in row]
            visitor.click(key, row)
            assert ("Only within" in visitor.text("verdict")) == (side == "objects")
            if side == "objects":
                assert visitor.in_grid() == max(number(cells[4]), number(cells[5])) == len(visitor.csv())
            else:
                assert visitor.in_grid() == number(cells[1]) + number(cells[2])
                assert len(visitor.csv()) == number(cells[1])
            visitor.open("compare", start)


def test_models_on_different_images_are_offered_those_that_they_share(monkeypatch, real_data):
    parts = {
        "DETR": ("detr_r50_bbox", slice(150)),
        "SSDLite": ("ssdlite_mnv2_bbox", slice(40, None)),
        "everywhere": ("detr_r50_bbox", slice(None)),
        "elsewhere": ("detr_r50_bbox", slice(100, None)),
    }
    run = saved(real_data / "coco", parts, only_predicted_images=True)
    visitor = Visitor(monkeypatch, run=run, options={"compare": {"other": "SSDLite"}})
    assert "SSDLite against DETR" not in visitor.report()
    offer = next(each for each in visitor.app.checkbox if "that they share" in each.label)
    offer.check()
    visitor.do()
    shared = f"judged on the {number(offer.label)} images that they share"
    assert shared in visitor.report()

    visitor.open("compare")
    assert not visitor.find("verdict")
    press(visitor, button(visitor, f"Compare on the {number(offer.label)} images"))
    assert "SSDLite is worse than DETR" in visitor.text("verdict")
    assert any(shared in each.value for each in visitor.app.text)

    visitor.app.segmented_control(key="section").set_value("models")
    visitor.do()
    rows = visitor.find("leaderboard", ".//tr[@data-event]")
    ap = {row[0][0].text_content(): row[1].text_content() for row in rows}
    assert set(ap) == {"DETR", "SSDLite", "everywhere"} and ap["everywhere"] == ap["DETR"]
    assert any("elsewhere is left out" in each.value for each in visitor.app.caption)


def test_the_report_has_the_pages_caveats(monkeypatch, real_data):
    whole = {"DETR": ("detr_r50_sam2_segm", slice(None)), "SSDLite": ("ssdlite_mnv2_bbox", slice(None))}
    run = saved(real_data / "coco", whole)
    visitor = Visitor(monkeypatch, "compare", run=run, filters=(Condition("iou", low=0.3),))
    said = next(each.value for each in visitor.app.text if "has no masks" in each.value)
    assert "Not applied here" in said
    report = html.unescape(visitor.report())
    assert all(sentence in report for sentence in said.split(". "))


def test_a_model_is_never_compared_with_itself(monkeypatch):
    visitor = Visitor(monkeypatch, "compare", run="groceries")
    press(visitor, button(visitor, "Swap"))
    assert "baseline is worse than augmented" in visitor.text("verdict")
    visitor.app.selectbox(key="model").select("baseline")
    visitor.do()
    assert "augmented is better than baseline" in visitor.text("verdict")


def test_the_scores_agree_with_themselves_and_count_wrong_predictions(monkeypatch, real_data):
    whole = {"DETR": ("detr_r50_bbox", slice(None)), "SSDLite": ("ssdlite_mnv2_bbox", slice(None))}
    visitor = Visitor(monkeypatch, "compare", run=saved(real_data / "coco", whole))
    bars = visitor.find("class-changes", ".//*[@class='interval']/@aria-label")
    assert len(bars) > 10
    for words in bars:
        low, high = map(float, words.replace("−", "-").split(": ")[1].split(" to "))
        assert words.startswith("Clearly") == (low * high > 0)
    assert (
        visitor.find("class-changes", ".//tr[td[1]='dog']/td[last()]")[0].text_content() == "could be chance"
    )

    files = (real_data / "coco" / f"pred_{file}.json" for file, _ in whole.values())
    models = (unieval.evaluate(real_data / "coco/instances_gt.json", file) for file in files)
    a, b = (
        round(len(each.where(counted_as="predictions")) * (1 - each.metrics()["precision"]))
        for each in models
    )
    assert f"wrong predictions rise from {a} to {b}." in visitor.text("verdict")
