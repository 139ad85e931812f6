import re

import numpy as np
import pytest

import unieval
from tests.causes.worlds import world
from unieval import Condition
from unieval.analysis.findings.phrases import fraction, subject
from unieval.core.conditions import one_of


def test_a_fraction_is_never_more_than_two_points_off():
    for share in np.linspace(0.001, 0.999, 999):
        words = fraction(share)
        numbers = [float(each) for each in re.findall(r"[\d.]+", words)] or [1, 2]
        said = numbers[0] / (100 if "%" in words else numbers[1])
        assert abs(said - share) <= 0.0201 and 0 < said < 1


@pytest.mark.parametrize(
    ("conditions", "words"),
    [
        ([Condition("true_objects_in_image", low=21)], "objects in images with 21 or more objects"),
        ([Condition("true_size", high=0.002)], "objects smaller than about 29 pixels"),
        ([Condition("aspect", high=0.5)], "objects that are at least 2 times as tall as they are wide"),
        ([Condition("overlap", low=0.3)], "objects that overlap a neighbour by 30% or more"),
        ([one_of("true_with_dog", True)], "objects in images that also show “dog”"),
        ([Condition("speed", low=0.2, high=0.4)], "objects in images whose speed is 0.2 to 0.4"),
        (
            [
                one_of("class", "cat"),
                one_of("light", "night"),
                one_of("cut_off", True),
                one_of("camera", None),
            ],
            "“cat” objects that touch the border in images whose light is “night” "
            "and whose camera is not given",
        ),
    ],
)
def test_conditions_read_as_speech(conditions, words):
    assert subject(world(0, images=40).distribution, tuple(conditions), "object") == words


@pytest.mark.parametrize(
    ("widths", "words"),
    [
        ([400] * 40, "objects smaller than 40 pixels"),
        ([400] * 39 + [401], "objects smaller than about 40 pixels"),
        ([400] * 25 + [200] * 15, "objects that cover 1% or less of the image"),
    ],
)
def test_a_size_is_told_in_pixels_only_where_the_same_objects_meet_that_figure(widths, words):
    images = [{"id": at, "file_name": f"{at}.jpg", "width": w, "height": w} for at, w in enumerate(widths)]
    boxes = [
        {"image_id": at, "category_id": 1, "bbox": [3 * side, 10, side, side]}
        for at in range(len(widths))
        for side in (10, 30, 45)
    ]
    labels = [{**box, "id": at + 1} for at, box in enumerate(boxes)]
    truth = {"images": images, "annotations": labels, "categories": [{"id": 1, "name": "cell"}]}
    evaluation = unieval.evaluate(truth, [{**box, "score": 0.9} for box in boxes])
    assert subject(evaluation.distribution, (Condition("size", high=0.01),), "object") == words
