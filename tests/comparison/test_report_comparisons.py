import json

import pytest
from click.testing import CliRunner

from unieval import InputError, compare, evaluate
from unieval.cli import main
from unieval.cli.inputs import Inputs
from unieval.evaluation.reports import report_html
from unieval.export import report


def test_a_report_gives_both_thresholds_and_explains_a_second_ap(real_data):
    truth, masks, boxes = (
        real_data / "coco" / f"{name}.json"
        for name in ("instances_gt", "pred_detr_r50_sam2_segm", "pred_ssdlite_mnv2_bbox")
    )
    by_masks, a, b = evaluate(truth, masks), evaluate(truth, masks, task="detection"), evaluate(truth, boxes)
    compared = compare(a, b, names=("DETR", "SSDLite"))
    page, differs = report_html(by_masks, "DETR", [compared]), "differ from those in the rest"
    assert differs in page and "SSDLite has no masks, so both models are judged by their boxes" in page
    assert f"Confidence needed: {a.confidence:g} for DETR, {b.confidence:g} for SSDLite" in page
    assert "Where it is worse" in page and "Where it is better" in page
    assert differs not in report_html(a, "DETR", [compared])


def test_a_report_keeps_what_is_known_of_the_other_model(samples, tmp_path):
    truth, records = samples / "groceries/truth.json", (samples / "groceries/baseline.json").read_bytes()
    unscored = [
        {key: each[key] for key in ("image_id", "category_id", "bbox")} for each in json.loads(records)
    ]
    a, b = (evaluate(truth, each, task="detection") for each in (json.loads(records), unscored))
    page = a.report(tmp_path / "report.html", others={"<b>new": b}).read_text("utf-8")
    assert "&lt;b&gt;new has no scores, so it has no AP" in page


@pytest.mark.parametrize(
    ("name", "cause"), [("report.pdf", r"\.html"), ("absent/report.html", "does not exist"), ("", "a folder")]
)
def test_a_bad_name_is_refused_before_any_work(samples, tmp_path, monkeypatch, name, cause):
    files = [samples / "fashion" / f"{each}.csv" for each in ("truth", "cnn", "linear")]
    a, b = (evaluate(files[0], path) for path in files[1:])
    for module, work in ((Inputs, "models"), (report, "report_html")):
        monkeypatch.setattr(module, work, lambda *given: pytest.fail("it started"))
    with pytest.raises(InputError, match=cause):
        a.report(tmp_path / name, others={"linear": b})
    assert CliRunner().invoke(main, ["report", *map(str, files), "-o", str(tmp_path / name)]).exit_code == 2
