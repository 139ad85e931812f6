"""What is particular to YOLO, VOC, LabelMe, CVAT and box tables."""

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from tests.readers import writers
from tests.readers.writers import bunch, expected, file, notes, offered, picture, pictures, random_scene, rows
from unieval.core.errors import InputError
from unieval.readers import read

SCENE = random_scene()
BOX = "<bndbox><xmin>1</xmin><ymin>11</ymin><xmax>20</xmax><ymax>40</ymax></bndbox>"


def test_an_image_with_no_label_file_has_no_objects():
    labels, predictions = writers.yolo(SCENE), bunch(writers.yolo(SCENE, "predictions"))
    del labels["labels/img004.txt"]
    for truth in (labels, labels | pictures(SCENE)):
        dataset = read(bunch(truth), predictions)
        assert (len(dataset.images), len(dataset.objects), len(dataset.predictions)) == (12, 33, 36)


def test_sizes_are_never_guessed():
    truth = bunch(writers.yolo(SCENE))
    dataset = read(truth, bunch(writers.yolo(SCENE, "predictions")))
    assert dataset.normalised and np.isnan(dataset.images.width).all() and dataset.objects.box.max() < 1
    with pytest.raises(InputError, match=r"shares of the image and .* in pixels.*Add the images"):
        read(truth, writers.ultralytics_json(SCENE))
    in_pixels = read(bunch(writers.voc_text(SCENE, "objects")), bunch(writers.voc_text(SCENE, "predictions")))
    assert (
        not in_pixels.normalised and np.isnan(in_pixels.images.width).all() and "unknown" in notes(in_pixels)
    )


def test_sizes_follow_exif_and_broken_pictures_are_counted():
    turned = read(bunch({"a.txt": "0 0.5 0.5 1 1", "a.jpg": picture(40, 20, orientation=6)}), [])
    assert turned.objects.box.tolist() == [[0, 0, 20, 40]]
    dataset = read(writers.coco(SCENE), [], images=bunch({"img000.jpg": b"broken", "img001.jpg": picture()}))
    assert dataset.pictures.found.sum() == 2 and dataset.pictures.read(2) is None
    assert dataset.pictures.read(1) == picture() and "no picture for 10 images" in notes(dataset)


def test_repeated_truth_lines_count_once():
    dataset = read(bunch({name: 2 * text for name, text in writers.yolo(SCENE).items()}), [])
    assert len(dataset.objects) == 36 and "36 repeated lines" in notes(dataset)


def test_only_the_predicted_split_is_evaluated():
    other = {f"labels/train/other{number}.txt": "0 0.5 0.5 0.2 0.2" for number in range(3)}
    truth = (
        writers.yolo(SCENE, folder="labels/val") | other | {"data.yaml": "names:\n  0: no\n  1: 007\n  2: c"}
    )
    dataset = read(bunch(truth), bunch(writers.yolo(SCENE, "predictions")))
    assert len(dataset.images) == 12 and 'split "train"' in notes(dataset)
    assert dataset.classes.names == ("no", "007", "c")


@pytest.mark.parametrize("split", [None, "val"])
@pytest.mark.parametrize(
    "listed", [{}, {"data.yaml": "train: images/train\nval: images/val\nnames: [a, b, c]"}]
)
def test_a_split_is_found_though_only_it_has_pictures(split, listed):
    other = {f"labels/train/other{number}.txt": "0 0.5 0.5 0.2 0.2" for number in range(3)}
    shown = {name.replace("images", "images/val"): content for name, content in pictures(SCENE).items()}
    truth = writers.yolo(SCENE, folder="labels/val") | other | shown | listed
    dataset = read(bunch(truth), bunch(writers.yolo(SCENE, "predictions")), split=split)
    assert len(dataset.images) == 12 and 'split "train"' in notes(dataset)


def test_pictures_come_from_the_labels_own_split():
    copies = {
        name.replace("images", place): picture(8, 8)
        for name in pictures(SCENE)
        for place in ("train/images", "runs/predict")
    }
    own = {f"valid/{name}": content for name, content in (writers.yolo(SCENE) | pictures(SCENE)).items()}
    assert set(read(bunch(own | copies), []).images.width) == {writers.WIDTH}


def test_yolo_polygons_are_the_masks_that_coco_gives():
    truth, predictions = (bunch(writers.yolo_polygons(SCENE, side)) for side in ("objects", "predictions"))
    dataset = read(truth, predictions, images=bunch(pictures(SCENE)))
    reference = read(writers.coco(SCENE, masks=True), writers.results(SCENE, masks=True))
    assert list(dataset.predictions.shapes.counts) == list(reference.predictions.shapes.counts)
    assert list(dataset.objects.shapes.counts) == list(reference.objects.shapes.counts)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 0.5 0.5 0.2 0.2\n0 0.5 0.5", "line 2: expected a class and at least four numbers"),
        ("0 0.5 0.5 0.2 0.2\n0 0.5 nan 0.2 0.2", "line 2: .*NaN"),
        ("0 0.5 0.5 0.2 0.2\n0 0.5 0.5 0.3 0.2\n1 0.5 0.5 0.2 0.2 0.9", "line 3: the other lines have 4"),
        ("0.9 0.5 0.5 0.2 0.2", "class first"),
        ("7 0.5 0.5 0.2 0.2", "not among the 2 class names"),
    ],
)
def test_lines_that_stop(text, message):
    with pytest.raises(InputError, match=message):
        read(bunch({"a.txt": text, "classes.txt": "cat\ndog"}), [])


def test_voc_text_names_and_flags():
    dataset = read(file("a.txt", "traffic light 1 11 20 40 difficult\ntype 2 1 1 5 5\ncat 1,5 1 5 5"), [])
    assert [dataset.classes.names[label] for label in dataset.objects.label] == [
        "traffic light",
        "type 2",
        "cat",
    ]
    assert dataset.objects.difficult.tolist() == [True, False, False] and dataset.voc
    assert dataset.objects.box[[0, 2]].tolist() == [[0, 10, 20, 30], [0.5, 0, 4.5, 5]]


def test_voc_parts_are_no_objects_and_difficult_ones_stay():
    part = f"<part><name>hand</name>{BOX.replace('20', '5')}</part>"
    person = f"<object><name>person</name>{part}<difficult>1</difficult>{BOX}</object>"
    xml = f"<annotation><filename>old.jpg</filename>{person}</annotation>"
    dataset = read(file("new.xml", xml), [])
    assert rows(dataset, "objects") == [("new", "person", 0, 10, 20, 30)]
    assert dataset.voc and dataset.objects.difficult.all()


def test_a_damaged_file_among_many_is_named():
    for name, files in (("img007.xml", writers.voc_xml(SCENE)), ("img007.json", writers.labelme(SCENE))):
        key = next(key for key in files if key.endswith(name))
        with pytest.raises(InputError, match=name):
            read(bunch(files | {key: "???"}), [])


def test_labelme_groups_are_one_object():
    def polygon(x, group):
        return {"label": "cat", "points": [[x, 0], [x + 4, 0], [x + 4, 4], [x, 4]], "group_id": group}

    shapes = [
        polygon(0, 0),
        polygon(10, 0),
        polygon(20, None),
        {"label": "eye", "points": [[1, 1]], "shape_type": "point"},
    ]
    dataset = read(file("a.json", {"shapes": shapes, "imageWidth": 30, "imageHeight": 9}), [])
    assert (dataset.objects.area.tolist(), dataset.objects.box[0].tolist()) == ([32, 16], [0, 0, 14, 4])
    assert "1 shape" in notes(dataset)


def test_cvat_brush_masks_and_attributes():
    age = '<attribute name="age">3</attribute>'
    mask = f'<mask label="cat" left="1" top="0" width="3" height="2" rle="1, 4, 1">{age}</mask>'
    dataset = read(
        file("a.xml", f'<annotations><image name="a.jpg" width="5" height="2">{mask}</image></annotations>'),
        [],
    )
    assert coco_mask.decode(dataset.objects.shapes.encoded(0)).tolist() == [[0, 0, 1, 1, 0], [0, 1, 1, 0, 0]]
    assert dataset.objects.metadata["age"].tolist() == [3]


def test_uni_evaluator_folder_whole():
    files = writers.uni_evaluator(SCENE) | writers.uni_evaluator_predictions(SCENE) | pictures(SCENE)
    files["labels/img000.txt"] = files["labels/img000.txt"].replace(" 0 ", " 1 ", 1)
    dataset = read(bunch(files))
    assert rows(dataset, "predictions") == expected(SCENE, "predictions")
    assert np.flatnonzero(dataset.objects.crowd).tolist() == [0]


def test_width_beside_corners_is_the_images():
    header = "filename,width,height,class,xmin,ymin,xmax,ymax,view\n"
    table = header + "a.jpg,640,480,cat,1,2,11,22,side\nb.jpg,64,48,,,,,,\n"
    dataset = read(file("truth.csv", table), [])
    assert (dataset.images.width.tolist(), dataset.objects.box.tolist()) == ([640, 64], [[1, 2, 10, 20]])
    assert dataset.objects.metadata.to_dict("list") == {"view": ["side"]}


def test_unknown_headers_ask_and_can_be_chosen():
    table = writers.frame(SCENE, "predictions").rename(columns={"label": "Tier", "ymax": "unten"})
    assert offered(writers.coco(SCENE), table) == [{"columns": {"ymax": "unten"}}]
    dataset = read(writers.coco(SCENE), table, columns={"prediction": "Tier", "ymax": "unten"})
    assert rows(dataset, "predictions") == expected(SCENE, "predictions")


def test_a_comma_that_may_mark_thousands_stops():
    table = 'image,label,xmin,ymin,xmax,ymax\na,cat,1,1,640,9\na,cat,1,1,"1,066",9'
    with pytest.raises(InputError, match='row 3: "xmax" is "1,066"'):
        read(file("truth.csv", table), [])


def test_a_box_in_one_cell():
    table = writers.frame(SCENE, "objects", ("bbox",), lambda *box: [list(box)])
    for truth in (table, bunch(writers.saved(table, "csv")), bunch(writers.saved(table, "parquet"))):
        assert rows(read(truth, []), "objects") == expected(SCENE, "objects")
