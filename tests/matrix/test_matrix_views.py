import re
from xml.etree import ElementTree

import pytest

from tests.matrix.tables import classifier, shown
from tests.matrix.test_matrix_counts import OBJECTS, PREDICTIONS
from tests.scenes import A, scene
from unieval.analysis.matrix import most_confused
from unieval.evaluation.matrix import difference_html
from unieval.views.matrix import confused_pairs, matrix_html
from unieval.views.matrix.sentences import cell_sentences, line_sentence
from unieval.views.matrix.text import compact, short_percent, shortened, width

SVG = "{http://www.w3.org/2000/svg}"


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def test_cells_show_counts_or_shares():
    evaluation = classifier([0] * 7 + [1] * 3, [0] * 5 + [1] * 5)
    assert texts(evaluation.matrix().to_svg())[:3] == ["5", "2", "3"]
    assert texts(evaluation.matrix(share="row").to_svg())[:3] == ["71%", "29%", "100%"]
    assert texts(evaluation.matrix(share="row", transpose=True).to_svg())[:3] == ["100%", "40%", "60%"]
    assert re.search('class="none" d="([^"]*)"', evaluation.matrix().to_svg())[1].count("M") == 1


@pytest.mark.parametrize("transpose", [False, True])
def test_each_cell_has_a_sentence(transpose):
    sentences = cell_sentences(shown(scene(OBJECTS, PREDICTIONS), transpose=transpose))
    assert {place[::-1] if transpose else place: text for place, text in sentences.items()} == {
        (0, 0): "Of 3 objects of “cat”, 2 (66.7%) are predicted as “cat”.\nCorrect: 1\nLoose fit: 1",
        (0, 1): "Of 3 objects of “cat”, 1 (33.3%) is predicted as “dog”.",
        (1, 2): "Of 1 object of “dog”, 1 (100.0%) is missed.",
        (2, 0): "Of 3 predictions of “cat”, 1 (33.3%) is extra.\nDuplicate: 1",
        (2, 1): "Of 2 predictions of “dog”, 1 (50.0%) is extra.\nFalse alarm: 1",
    }


def test_an_arrow_points_where_the_prediction_lies():
    svg = scene([("cat", A)], [("cat", (-30, 30, 70, 130))]).matrix("direction").to_svg()
    [outline] = re.findall(r'data-part="\d" d="(M[^"]*)"', svg)
    x, y, tip_x, tip_y = map(float, re.findall(r"[\d.]+", outline)[:4])
    assert tip_x < x and tip_y > y


@pytest.mark.parametrize("mode", ["confusion", "size", "direction"])
def test_names_stay_text(mode):
    names = ("<img src=x>", 'a"&\x07', "苹果")
    evaluation = scene([(names[0], A)], [(names[1], A)], classes=names)
    assert {"<img src=x>", 'a"&\ufffd', "苹果"} <= set(texts(evaluation.matrix(mode).to_svg()))
    pages = (
        evaluation.matrix(mode)._repr_html_(),
        matrix_html(shown(evaluation, mode=mode), live=True),
        confused_pairs(most_confused(evaluation.distribution, 5), ()),
    )
    assert all("<img" not in page and "&lt;img src=x&gt;" in page for page in pages)


@pytest.mark.parametrize("options", [{"share": "column"}, {"mode": "size"}, {"mode": "direction"}])
def test_nothing_selected_still_draws(options):
    svg = scene(OBJECTS, PREDICTIONS).where(confidence=(0.99, None)).matrix(**options).to_svg()
    assert "n/a" in texts(svg) and not re.search(r"\b(nan|inf)\b", svg)


def test_the_other_classes_do_not_wash_out_a_pinned_one():
    evaluation = classifier([0] * 3 + [1] * 500, [0] * 3 + [1] * 500)
    assert "Count, up to 3" in texts(evaluation.matrix(pinned=["c0"]).to_svg())


def test_a_model_does_not_differ_from_itself():
    before = scene(OBJECTS, PREDICTIONS)
    assert not re.search(r">[+−]\d", difference_html(before.distribution, before.distribution))
    changed = difference_html(before.distribution, before.at(confidence=0.65).distribution)
    assert re.findall(r">([+−]\d)<", changed)[:3] == ["−1", "+1", "−1"]


def test_numbers_and_names_fit():
    assert [compact(count, 4) for count in (999, 9999, 12_345, 999_999)] == ["999", "9999", "12k", "1.0M"]
    assert [compact(count, 7) for count in (9999, 131_759, 4_910_950)] == ["9999", "131,759", "4.9M"]
    assert [short_percent(value) for value in (0, 0.001, 0.999, 1)] == ["0%", "<1%", ">99%", "100%"]
    for name in ("a very long class name, number 17", "一个非常非常非常长的类别名称17"):
        short = shortened(name, 13, 100)
        assert width(short, 13) <= 100 and short.endswith("17") and short[0] == name[0]


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("wanted", [{"class": "c0"}, {"predicted_class": "c0"}])
def test_a_row_that_a_filter_cuts_is_still_a_share_of_its_class(wanted, transpose):
    evaluation = classifier([0] * 5 + [1] * 40, [0] * 7 + [1] * 38).where(**wanted)
    matrix = shown(evaluation, transpose=transpose, share="column" if transpose else "row")
    place = (0, 1) if transpose else (1, 0)
    said = "Of 40 images of “c1”, 2 (5.0%) are kept by the filters and predicted as “c0”."
    assert cell_sentences(matrix)[place] == said
    assert matrix.scaled(matrix.cells)[place] == 0.05
    assert line_sentence(matrix, "true", 1) == "The filters keep 2 of 40 images of “c1”."
    assert line_sentence(matrix, "true", 0) == "5 images of “c0”."
