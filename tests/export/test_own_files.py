"""Only what a fix is about changes in the truth's own files."""

import io
import json

import openpyxl
import pandas as pd
import pyarrow.parquet
import pytest
import yaml

import unieval
from tests.export.round_trip import addition, assert_same, fix_of, random_fixes, round_trip
from tests.export.test_round_trip import CLASSES, FOUND, SCENE, SCORES, TRUTHS
from tests.readers import writers as w
from unieval.analysis.label_issues.fixes import Fix

NEW = {"new_box": (64, 32, 64, 32), "new_area": 2048}
PICTURES = w.bunch({f"{name}.jpg": w.picture() for name in "abc"})
ONE_BOX = "image,label,xmin,ymin,xmax,ymax,score\na.jpg,cat,10,10,40,40,0.9"


def evaluated(files, **options):
    return unieval.evaluate(w.bunch(files), w.file("found.csv", ONE_BOX), **{"images": PICTURES} | options)


def changed(evaluation, *edits):
    """Each edit is a row and what changes, or an image's name and the class to add."""
    dataset = evaluation.dataset
    fixes = [
        addition(dataset, dataset.images.names.index(target), what, **NEW)
        if isinstance(target, str)
        else fix_of(dataset, target, "bad_box", **what)
        if isinstance(what, dict)
        else fix_of(dataset, target, "wrong_class" if what else "deleted_label", new_class=what)
        for target, what in edits
    ]
    corrected = evaluation.corrected(fixes)
    assert corrected.is_in_own_format, corrected.notes
    return dict(corrected.files(only_changed=True).entries)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_yolo_keeps_its_encoding_line_ends_comments_and_numbering(encoding):
    before = (
        "# by hand\r\n1\t0.10\t0.20\t0.10\t0.10\r\n\r\n2\t0.50\t0.50\t0.20\t0.20\r\n2\t0.7\t0.7\t0.1\t0.1"
    )
    after = "# by hand\r\n2\t0.10\t0.20\t0.10\t0.10\r\n\r\n2\t0.375\t0.375\t0.25\t0.25\r\n"
    after += "1\t0.375\t0.375\t0.25\t0.25"
    files = {"labels/a.txt": before.encode(encoding), "labels/b.txt": "1 .5 .5 .1 .1\n"}
    evaluation = evaluated(files, classes=["cat", "dog"])  # numbered from 1
    assert changed(evaluation, (0, "dog"), (1, NEW), (2, None), ("a.jpg", "cat"), ("c.jpg", "dog")) == {
        "labels/a.txt": after.encode(encoding),
        "labels/c.txt": "2\t0.375\t0.375\t0.25\t0.25\r\n".encode(encoding),
    }


def test_yolo_lines_that_were_counted_once_change_together():
    lines = "0 0.5 0.5 0.2 0.2\n1 0.5 0.5 0.2 0.2\n0 0.50 0.5 0.2 0.2\n"
    evaluation = evaluated({"a.txt": lines, "classes.txt": "cat\ndog\nfox"})
    assert changed(evaluation, (0, None)) == {"a.txt": b"1 0.5 0.5 0.2 0.2\n"}
    assert changed(evaluation, (0, "fox")) == {
        "a.txt": b"2 0.5 0.5 0.2 0.2\n1 0.5 0.5 0.2 0.2\n2 0.50 0.5 0.2 0.2\n"
    }
    twin = evaluation.corrected([fix_of(evaluation.dataset, 1, "wrong_class", new_class="cat")])
    assert len(twin.evaluation.dataset.objects) == 1
    assert twin.files().read("a.txt") == b"0 0.5 0.5 0.2 0.2\n0 0.50 0.5 0.2 0.2\n"


@pytest.mark.parametrize(
    "project",
    [
        "nc: 2\nnames: ['cat', 'dog']  # two\n",
        "names:\r\n- cat\r\n- dog # last\r\nnc: 2",
        "names:\n  0: cat\n  1: dog\n\ndownload: no\nnc: 2\n",
        "names: {0: cat, 1: dog}\nnc: 2\n",
    ],
)
def test_a_new_class_is_added_to_every_list_of_names(project):
    notes = {"categories": [{"id": 0, "name": "cat"}, {"id": 1, "name": "dog"}], "info": {"year": 2026}}
    files = {"labels/a.txt": "1 .5 .5 .1 .1", "labels/classes.txt": "cat\ndog", "data.yaml": project}
    written = changed(evaluated(files | {"notes.json": notes}), (0, "no: 1"), ("b.jpg", "fox"))
    document = yaml.safe_load(written["data.yaml"])
    assert (document["nc"], document["names"][2], document["names"][3]) == (4, "no: 1", "fox")
    assert written["labels/classes.txt"] == b"cat\ndog\nno: 1\nfox"
    assert json.loads(written["notes.json"])["categories"][3] == {"id": 3, "name": "fox"}
    assert (written["labels/a.txt"][:1], written["labels/b.txt"][:1]) == (b"2", b"3")


def test_fixes_on_a_split_whose_neighbours_have_no_pictures():
    line = "0 0.5 0.5 0.25 0.25\n"
    files = {f"labels/{name}.txt": line for name in ("train/x", "train/y", "val/a")} | {
        "classes.txt": "cat\ndog"
    }
    evaluation = evaluated(files, images=w.bunch({"val/a.jpg": w.picture()}), only_predicted_images=True)
    other = Fix(
        kind="wrong_class", image="train/y", true_class="cat", box=(0.375, 0.375, 0.25, 0.25), new_class="dog"
    )
    corrected = evaluation.corrected([fix_of(evaluation.dataset, 0, "bad_box", **NEW), other.key])
    assert corrected.changes["status"].tolist() == ["applied"] * 2
    assert corrected.files(only_changed=True).entries == {
        "labels/train/y.txt": b"1 0.5 0.5 0.25 0.25\n",
        "labels/val/a.txt": b"0 0.375 0.375 0.25 0.25\n",
    }


VOC = """<?xml version='1.0' encoding='GBK'?>
<annotation verified='yes'>
\t<!-- 已检查 <object> -->
\t<filename>a.jpg</filename><segmented></segmented>
\t<object>
\t\t<name>猫</name>
\t\t<difficult>0</difficult>
\t\t<part><name>head</name><bndbox><xmin>1</xmin></bndbox></part>
\t\t<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>
\t</object>{}
</annotation>
""".replace("\n", "\r\n")
VOC_NEW = """
\t<object>
\t\t<name>R&amp;D &#128049;</name>
\t\t<difficult>0</difficult>
\t\t<bndbox>
\t\t\t<xmin>65</xmin>
\t\t\t<ymin>33</ymin>
\t\t\t<xmax>128</xmax>
\t\t\t<ymax>64</ymax>
\t\t</bndbox>
\t</object>""".replace("\n", "\r\n")


def test_voc_keeps_its_text_and_counts_whole_pixels_from_1():
    evaluation = evaluated({"a.xml": VOC.format(11, 11, 40, 40, "").encode("gbk")})
    written = changed(evaluation, (0, {"new_box": (-0.8, 9.6, 30.3, 20.1)}), ("a.jpg", "R&D 🐱"))
    assert written == {"a.xml": VOC.format(1, 11, 30, 30, VOC_NEW).encode("gbk")}


def test_a_note_says_when_the_boxes_no_longer_show_how_they_count():
    evaluation = evaluated({"a.xml": VOC.format(0, 11, 40, 40, "").encode("gbk")})
    corrected = evaluation.corrected([fix_of(evaluation.dataset, 0, "bad_box", **NEW)])
    assert 'set the option "truth_box_format" to xyxy' in corrected.notes[-1]


COCO = """{"annotations": [
  {"id": 7, "image_id": "1", "category_id": 3, "bbox": [%s], "depth": NaN, "note": "caf\\u00e9", "w": 1.50},%s
 ] , "images": [{"id": "1", "file_name": "a.jpg"}], "categories": [{"id": 3, "name": "cat"}%s]}
"""


def test_coco_keeps_its_text_and_its_box_format():
    second = '\n  {"id": 9, "image_id": "1", "category_id": 3, "bbox": [1, 2, 30, 40]}'
    new = '\n  {"id": 10, "image_id": "1", "category_id": 4, "bbox": [64, 32, 128, 64]}'
    evaluation = evaluated({"t.json": COCO % ("10, 10, 40, 40", second, "")}, truth_box_format="xyxy")
    assert changed(evaluation, (0, NEW), (1, None), ("a.jpg", "fox")) == {
        "t.json": (COCO % ("64, 32, 128, 64", new, ', {"id": 4, "name": "fox"}')).encode()
    }


TABLE = """Labels of 2026\r
\r
id;;image;class;xmin;ymin;xmax;ymax;area;site;remark\r
1;;a.jpg;cat;10,5;10,0;40,5;40,0;900;north;"two\nlines; ""quoted""\"\r
2;;a.jpg;dog;50,0;50,0;60,0;60,0;100;north;007\r
3;;b.jpg;"dog";50,0;50,0;60,0;60,0;100;south;x\r
"""


def test_a_table_keeps_its_title_separator_quotes_and_decimal_commas():
    written = changed(
        evaluated({"t.csv": TABLE.encode("utf-8-sig")}), (0, "=a;b"), (1, NEW), (2, None), ("a.jpg", "dog")
    )
    moved = "64,0;32,0;128,0;64,0;2048;north;"
    after = TABLE.replace("a.jpg;cat", 'a.jpg;"\'=a;b"').replace(
        '3;;b.jpg;"dog";50,0;50,0;60,0;60,0;100', "3;;b.jpg;;;;;;"
    )
    after = after.replace("50,0;50,0;60,0;60,0;100;north;007", f"{moved}007\r\n4;;a.jpg;dog;{moved}")
    assert written == {
        "t.csv": after.replace("3;;b.jpg", ";;b.jpg").replace("south;x", "south;").encode("utf-8-sig")
    }


def test_a_workbook_keeps_its_other_sheets_and_parquet_its_types():
    book = openpyxl.load_workbook(io.BytesIO(CLASSES["xlsx"]["table.xlsx"]))
    book.create_sheet("About", 0)["A1"] = "=1+1"
    book.save(workbook := io.BytesIO())
    evaluation = unieval.evaluate(w.file("t.xlsx", workbook.getvalue()), SCORES)
    book = openpyxl.load_workbook(io.BytesIO(changed(evaluation, (1, "=fox"))["t.xlsx"]))
    assert book["About"]["A1"].value == "=1+1"
    assert (book["Sheet1"]["B3"].value, book["Sheet1"]["B3"].data_type) == ("=fox", "s")

    frame = w.frame(SCENE, "objects").astype({"xmin": "int16", "label": "category"}).assign(extra=b"\0")
    files = w.saved(frame, "parquet")
    evaluation = unieval.evaluate(w.bunch(files), FOUND)
    written = evaluation.corrected(random_fixes(evaluation.dataset, 0)).files().entries
    schemas = [pyarrow.parquet.read_schema(io.BytesIO(each["table.parquet"])) for each in (files, written)]
    assert schemas[0].equals(schemas[1], check_metadata=True)


def test_a_picture_never_takes_the_place_of_its_namesake():
    files = {"cat/1.jpg": w.picture(8), "dog/1.jpg": w.picture(9), "cat/2.jpg": w.picture(10)}
    found = pd.DataFrame({"image": list(files), "prediction": "dog"})
    evaluation = unieval.evaluate(w.bunch(files), found)
    corrected = evaluation.corrected([fix_of(evaluation.dataset, 0, "wrong_class", new_class="dog")])
    assert corrected.files().entries == {
        "cat/2.jpg": w.picture(10),
        "dog/1.jpg": w.picture(9),
        "dog/1_2.jpg": w.picture(8),
    }
    escape = evaluation.corrected([fix_of(evaluation.dataset, 0, "wrong_class", new_class="../up")])
    assert "cannot be the name of a folder" in escape.notes[0]


@pytest.mark.parametrize("name", ["yolo", "voc", "labelme", "dota", "kitti"])
def test_only_the_files_with_a_fix_change(name):
    truth = w.bunch(TRUTHS[name][0])
    evaluation = unieval.evaluate(truth, FOUND, images=w.bunch(w.pictures(SCENE)))
    corrected = evaluation.corrected([fix_of(evaluation.dataset, 4, "wrong_class", new_class="cat")])
    (file,) = corrected.files(only_changed=True).entries
    assert "img001" in file
    assert {**corrected.files().entries, file: None} == {**truth.entries, file: None}


@pytest.mark.parametrize("name", ["yolo polygons", "labelme polygons", "coco, indented polygons"])
def test_a_label_added_from_a_box_can_have_it_as_its_mask(name):
    options = {"images": w.bunch(w.pictures(SCENE)), "task": "segmentation", "confidence": 0}
    evaluation = unieval.evaluate(w.bunch(TRUTHS[name][0]), FOUND, **options)
    fix = addition(evaluation.dataset, 0, "cat", new_box=(200.3, 100.5, 20.2, 20.0), new_area=404)
    assert not evaluation.corrected([fix]).files(only_changed=True).entries
    corrected = evaluation.corrected([fix], boxes_as_masks=True)
    assert_same(unieval.evaluate(corrected.files(), FOUND, **options), corrected.evaluation)
    assert len(corrected.evaluation.dataset.objects) == len(SCENE.objects) + 1


def test_masks_on_images_of_unknown_size():
    found = w.bunch(w.yolo_polygons(SCENE, "predictions"))
    evaluation = unieval.evaluate(w.bunch(TRUTHS["yolo polygons"][0]), found)
    assert evaluation.dataset.normalised
    round_trip(evaluation, random_fixes(evaluation.dataset, 0), found)


def test_ignored_regions_stay():
    kitti = "cat 0.00 0 -1 10 10 40 40 1 1 1 1 1 1 1\n"
    kitti += "DontCare -1 -1 -10 50 50 90 90 -1 -1 -1 -1000 -1000 -1000 -10\n"
    assert changed(evaluated({"a.txt": kitti}), (0, "van")) == {"a.txt": kitti.replace("cat", "van").encode()}
    drone = "10,10,30,30,1,4,0,1\n50,50,40,40,0,0,0,0\n"
    written = changed(evaluated({"a.txt": drone}, class_mapping={"cat": "car"}), (0, "bus"), ("a.jpg", "van"))
    assert written == {"a.txt": b"10,10,30,30,1,9,0,1\n50,50,40,40,0,0,0,0\n64,32,64,32,1,5,0,0\n"}
