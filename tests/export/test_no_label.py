"""Fixes that change which tag is read as "no label"."""

import warnings

import pandas as pd
import pytest

import unieval
from tests.export.round_trip import addition, assert_same
from tests.export.test_round_trip import SCORES, SEVERAL, classes
from tests.readers import writers as w


def corrected_of(none, image):
    truth = w.bunch(classes(labels=["|".join(each) or none for each in SEVERAL]))
    evaluation = unieval.evaluate(truth, SCORES, confidence=0.3)
    return evaluation.corrected([addition(evaluation.dataset, image, "fox")])


def test_a_guessed_word_for_no_label_is_to_be_emptied(tmp_path):
    corrected = corrected_of("clear", 1)
    with pytest.warns(UserWarning, match='"clear" was read as no label.*empty the cells'):
        saved = corrected.save(tmp_path / "fixed.csv")
    assert "empty the cells" in corrected.notes[0]
    assert_same(
        unieval.evaluate(pd.read_csv(saved).replace("clear", ""), SCORES, confidence=0.3),
        corrected.evaluation,
    )


def test_a_new_class_that_stands_alone_needs_a_column(tmp_path):
    corrected = corrected_of("", 0)
    with pytest.warns(UserWarning, match='"fox" always stands alone.*score column'):
        saved = corrected.save(tmp_path / "fixed")
    assert_same(unieval.evaluate(saved, SCORES.assign(fox=0.0), confidence=0.3), corrected.evaluation)


@pytest.mark.parametrize(("none", "image"), [("", 1), ("No Finding", 0), ("No Finding", 1)])
def test_otherwise_the_files_give_the_same_unasked(none, image, tmp_path):
    corrected = corrected_of(none, image)
    with warnings.catch_warnings(action="error"):
        saved = corrected.save(tmp_path / "fixed")
    assert_same(unieval.evaluate(saved, SCORES, confidence=0.3), corrected.evaluation)
