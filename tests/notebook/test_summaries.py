"""What a notebook draws for an evaluation and a comparison."""

import lxml.html
import pandas as pd
import pytest

import unieval
from tests.notebook.test_save import of_task
from unieval.analysis.wording import metric_value
from unieval.tasks import TASKS

NAME = '<img src=x onerror="alert(1)">'


@pytest.mark.parametrize("task", TASKS)
def test_the_summary_has_the_evaluation_s_numbers(task, tmp_path):
    whole = of_task(task, tmp_path)
    for ev in (whole, whole.where(true_class=whole.dataset.classes.names[1]), whole.where(confidence=(2, 3))):
        page, metrics = lxml.html.fromstring(ev._repr_html_()), ev.metrics()
        shown = {tile.get("data-metric"): tile.findtext("b") for tile in page.xpath("//*[@data-metric]")}
        assert shown and shown == {name: metric_value(name, metrics[name]) for name in shown}
        counts = [int(row[1].text_content().replace(",", "")) for row in page.xpath("//tbody/tr")]
        assert sum(counts) == len(ev)
        assert ("Only where" in page.text_content()) == bool(ev.conditions)


def test_names_stay_text():
    truth, said = (
        pd.DataFrame({"image": list("abcd"), "label": each}) for each in ([NAME, "b"] * 2, [NAME] * 4)
    )
    a, b = unieval.evaluate(truth, said), unieval.evaluate(truth, truth)
    for each in (a.where(true_class=NAME), unieval.compare(a, b, names=(NAME, "B"))):
        page = lxml.html.fromstring(each._repr_html_())
        assert NAME in page.text_content() and not page.xpath("//img")
