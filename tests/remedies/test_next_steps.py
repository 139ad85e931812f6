"""Remedies, advice and the training set in the commands, the pages, the store and the report."""

import base64
import json

import lxml.html
import msgspec
import pytest
from click.testing import CliRunner

import unieval
from tests.dashboard.visitor import Visitor
from tests.dashboard.walk import links, numbers
from unieval import store
from unieval.cli import main
from unieval.core.conditions import Conditions
from unieval.dashboard.state import caches
from unieval.store import run_in_place


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def files(samples):
    return samples / "groceries/truth.json", samples / "groceries/baseline.json", "--task", "detection"


@pytest.fixture
def training(samples, tmp_path):
    """Forty of the test images, without one class."""
    document = json.loads((samples / "groceries/truth.json").read_text())
    images = document["images"][:40]
    ids, lacking = {each["id"] for each in images}, document["categories"][0]["id"]
    kept = [
        each for each in document["annotations"] if each["image_id"] in ids and each["category_id"] != lacking
    ]
    (path := tmp_path / "train.json").write_text(
        json.dumps(document | {"images": images, "annotations": kept})
    )
    return path


def test_the_command_gives_the_librarys_remedies_and_writes_one(files, tmp_path):
    evaluation, out, settings = (
        unieval.evaluate(*files[:2], task="detection"),
        tmp_path / "p.json",
        tmp_path / "s.json",
    )
    result = json.loads(
        run("remedies", *files, "--json", "--apply", "duplicates", "-o", out, "--settings", settings).stdout
    )
    assert [each["gain"] for each in result["remedies"]] == evaluation.remedies()["gain"].tolist() != []
    assert [each["count"] for each in result["advice"]] == [each.count for each in evaluation.advice()] != []
    assert json.loads(settings.read_text()) in [each["settings"] for each in result["remedies"]]
    assert len(json.loads(out.read_text())) == len(evaluation.remedied("duplicates").dataset.predictions)
    assert "held out from its tuning" in run("remedies", *files).stdout


def test_the_command_refuses_half_an_order_and_its_own_input(files, tmp_path):
    (own := tmp_path / "own.json").write_bytes(files[1].read_bytes())
    for wrong in (
        ["--apply", "boxes"],
        ["--apply", "box", "-o", "x.json"],
        ["--apply", "duplicates", "-o", own],
    ):
        assert run("remedies", files[0], own, *wrong).exit_code == 2
    assert own.read_bytes() == files[1].read_bytes() and run("training", *files).exit_code == 2


def test_the_command_lists_shares_and_repeated_images(files, training):
    result = json.loads(run("training", *files, "--training", training, "--json").stdout)
    assert sum(each["training_count"] for each in result["classes"]) == len(
        json.loads(training.read_text())["annotations"]
    )
    assert 30 < len(result["repeated"]) <= 40 and "also in the training set" in result["alerts"][0]
    assert "absent" in run("training", *files, "--training", training).stdout


def test_a_saved_run_keeps_its_training_set_and_each_count_opens_that_many(monkeypatch, files, training):
    saved = store.find(run("runs", "add", *files, "--training", training).stdout.strip())
    expected = unieval.evaluate(*files[:2], task="detection", training=training)
    visitor = Visitor(monkeypatch, run=saved.id)
    assert f"{expected.training().objects:,} objects in 40 images" in visitor.text("training")
    assert expected.remedies()["sentence"][0].rstrip(".") in visitor.text("remedy-thresholds")
    for key in ("advice", "training"):
        for element in visitor.find(key, ".//*[@data-event]"):
            conditions = msgspec.json.decode(element.get("data-event"), type=Conditions)
            assert numbers(element.xpath("string(.//*[@class='open'])")) == [len(expected.where(*conditions))]
    first = next(link for link in links(visitor) if link.key == "advice")
    visitor.send("advice", first.payload)
    assert visitor.page == "grid" and visitor.in_grid() == expected.advice()[0].count


def test_another_training_set_is_not_taken_from_the_cache(files, training):
    both = [files[1], files[1].with_name("augmented.json")]
    for labels, images in ((training, 40), (files[0], len(json.loads(files[0].read_text())["images"]))):
        two = run_in_place(files[0], both, {"training": labels, "task": "detection"})
        first, second = (caches.loaded(two, model).dataset for model in two.models)
        assert len(first.training.labels.images) == images <= len(first.images)
        assert first.training.labels.objects is second.training.labels.objects


def test_the_report_has_each_remedy_with_its_preview_and_settings(files, training, tmp_path):
    evaluation = unieval.evaluate(*files[:2], task="detection", training=training)
    page = lxml.html.parse(evaluation.report(tmp_path / "report.html")).getroot()
    cards = page.xpath("//*[@class='step']")
    assert [f"{card.findtext('h3')}." for card in cards] == evaluation.remedies()["sentence"].tolist()
    assert all(card.xpath(".//*[@class='remedy-preview']") for card in cards)
    thresholds = json.loads(base64.b64decode(cards[0].xpath("string(.//a/@href)").partition(",")[2]))
    assert thresholds == evaluation.remedied("thresholds").class_confidence
    assert len(page.xpath("//*[@class='step unmeasured']")) == len(evaluation.advice())
    assert "Rare or hard?" in page.xpath("//h2/text()")
