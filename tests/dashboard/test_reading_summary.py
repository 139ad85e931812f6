"""What the Data page says of how the files were read."""

import pytest

import unieval
from tests.export.test_round_trip import FOUND, SCENE, TRUTHS
from tests.readers import writers as w
from unieval.dashboard.sections.data import summary


def read(name):
    return unieval.evaluate(w.bunch(TRUTHS[name][0]), FOUND, images=w.bunch(w.pictures(SCENE))).dataset


@pytest.mark.parametrize(("name", "is_of_format"), [("yolo", False), ("voc", True)])
def test_only_a_format_with_a_protocol_is_given_as_the_reason(name, is_of_format):
    assert ("format" in summary._why_protocol(read(name))) == is_of_format


def test_the_written_classes_are_said_to_be_the_predictions():
    dataset = read("yolo")
    rows = summary._classes(dataset)[["Predictions call it", "Class"]].dropna()
    assert set(rows.itertuples(index=False, name=None)) == set(dataset.reading.class_mapping) != set()


def test_a_score_for_every_label_is_not_called_a_prediction():
    flags, scores = [[1, 0, 1], [0, 1, 1]], [[0.9, 0.1, 0.8], [0.2, 0.7, 0.1]]
    classes = summary._classes(unieval.evaluate(flags, scores, task="multilabel").dataset)
    assert classes["Scored"].tolist() == [2, 2, 2] and "Predicted" not in classes
