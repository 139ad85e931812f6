"""Where the corrected truth goes, and what is never overwritten."""

import json
import shutil
import zipfile

import pytest

import unieval
from tests.export.round_trip import addition, assert_same, fix_of, random_fixes
from tests.export.test_round_trip import CLASSES, FOUND, SCENE, SCORES, TRUTHS
from tests.readers import writers as w
from unieval.cache.later import finish_writing
from unieval.readers import unbundle

PICTURES = w.pictures(SCENE)


def stored(folder, files):
    for name, content in w.bunch(files).entries.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def held(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def corrected_of(source):
    evaluation = unieval.evaluate(source, FOUND, images=w.bunch(PICTURES), confidence=0)
    return evaluation.corrected(random_fixes(evaluation.dataset, 0))


@pytest.mark.parametrize("given", ["folder", "data.yaml", "zip", "upload"])
@pytest.mark.parametrize("name", ["fixed", "fixed.v2", "fixed.zip"])
def test_a_project_comes_back_whole(given, name, tmp_path):
    files = TRUTHS["yolo"][0] | PICTURES | {"README.md": "mine"}
    folder = stored(tmp_path / "set", files)
    (tmp_path / "set.zip").write_bytes(w.zipped(files))
    sources = {"folder": folder, "data.yaml": folder / "data.yaml", "zip": tmp_path / "set.zip"}
    before, corrected = held(tmp_path), corrected_of(sources.get(given, w.file("up.zip", w.zipped(files))))
    saved = corrected.save(tmp_path / name)
    assert_same(unieval.evaluate(saved, FOUND, confidence=0), corrected.evaluation)
    assert set(zipfile.ZipFile(saved).namelist() if saved.is_file() else held(saved)) == set(files)
    assert before.items() <= held(tmp_path).items()
    assert (tmp_path / f"{name.removesuffix('.zip')}.changes.csv").read_text().count("applied") > 10


def test_only_the_changed_files_can_be_laid_over_a_copy(tmp_path):
    folder = stored(tmp_path / "set", TRUTHS["yolo"][0] | PICTURES | {"README.md": "mine"})
    corrected = corrected_of(folder)
    changed = corrected.save(tmp_path / "changed", only_changed=True)
    assert not held(changed).items() & held(folder).items()
    shutil.copytree(changed, shutil.copytree(folder, tmp_path / "copy"), dirs_exist_ok=True)
    assert held(tmp_path / "copy") == held(corrected.save(tmp_path / "whole"))
    assert set(held(corrected.save(tmp_path / "labels", only_labels=True))) == set(TRUTHS["yolo"][0])


def test_an_ending_gives_what_it_says(tmp_path):
    cvat, voc = (corrected_of(w.bunch(TRUTHS[name][0])) for name in ("cvat", "voc"))
    assert cvat.save(tmp_path / "cvat.xml").read_bytes().startswith(b"<annotations>")
    assert "categories" in json.loads(voc.save(tmp_path / "voc.json").read_bytes())
    classes = unieval.evaluate(w.bunch(CLASSES["one hot"]), SCORES).corrected([])
    assert classes.save(tmp_path / "own.csv").read_text() == CLASSES["one hot"]["table.csv"]
    before = held(tmp_path)
    for corrected, name in (
        (voc, "fixed.xml"),
        (cvat, "fixed.csv"),
        (voc, "fixed.txt"),
        (classes, "fixed.json"),
    ):
        with pytest.raises(unieval.InputError, match="Name a folder, or end the name in"):
            corrected.save(tmp_path / name)
    assert held(tmp_path) == before


@pytest.mark.parametrize(
    ("truth", "reason"),
    [
        (w.coco(SCENE), "not read from files"),
        (w.file("gt.txt", "1,1,10,10,30,30,1,1,1\n"), "reads MOT, but does not"),
    ],
)
def test_any_other_truth_comes_back_as_coco_and_says_so(truth, reason, tmp_path):
    corrected = unieval.evaluate(truth, []).corrected([])
    with pytest.warns(UserWarning, match=reason):
        saved = corrected.save(tmp_path / "fixed")
    assert held(saved) == {"corrected.json": corrected.to_bytes()}
    with pytest.raises(unieval.InputError, match=reason):
        corrected.save(tmp_path / "fixed.xml")


def test_nothing_is_overwritten(tmp_path):
    folder = stored(tmp_path / "set", TRUTHS["yolo"][0])
    (tmp_path / "link").symlink_to(folder)
    before, corrected = held(tmp_path), corrected_of(folder)
    for place in (folder, folder / "labels", tmp_path / "link", tmp_path):
        with pytest.raises(unieval.InputError, match="already exists"):
            corrected.save(place)
    for place in (folder / "fixed", tmp_path / "link" / "fixed.zip"):
        with pytest.raises(unieval.InputError, match="Choose a place outside"):
            corrected.save(place)
    assert held(tmp_path) == before
    (tmp_path / "empty").mkdir()
    assert held(corrected.save(tmp_path / "empty"))


@pytest.mark.parametrize("name", ["fixed", "fixed.zip"])
def test_a_failed_save_leaves_nothing_and_can_be_repeated(name, tmp_path):
    folder = stored(tmp_path / "set", TRUTHS["voc"][0] | PICTURES)
    corrected, picture = corrected_of(folder), folder / "images/img011.jpg"
    picture.unlink()
    with pytest.raises(unieval.InputError, match="Could not write"):
        corrected.save(tmp_path / name)
    assert list(tmp_path.iterdir()) == [folder]
    picture.write_bytes(w.picture())
    assert corrected.save(tmp_path / name).exists()


@pytest.mark.parametrize(
    ("name", "file", "change"),
    [
        ("yolo", "labels/img003.txt", lambda text: "".join(text.splitlines(True)[::-1])),
        ("yolo", "data.yaml", lambda text: text.replace("cat", "lion")),
        ("voc", "Annotations/img003.xml", lambda text: text.replace("<ymax>", "<ymax>1", 1)),
        ("voc", "Annotations/img003.xml", lambda text: text[:50]),
        ("csv", "table.csv", lambda text: text.replace("img011", "img012")),
        ("coco", "truth.json", lambda text: text.replace('"category_id": 1', '"category_id": 2', 1)),
    ],
)
def test_labels_that_changed_since_they_were_read_are_refused(name, file, change, tmp_path):
    folder = stored(tmp_path / "set", TRUTHS[name][0])
    corrected = corrected_of(folder)
    (folder / file).write_text(change((folder / file).read_text()))
    for target in ["fixed", *["fixed.json"] * (name == "coco")]:
        with pytest.raises(unieval.InputError, match="have changed since they were read"):
            corrected.save(tmp_path / target)
    assert list(tmp_path.iterdir()) == [folder]


def test_a_file_that_has_appeared_since_is_not_replaced(tmp_path):
    files = dict(TRUTHS["yolo"][0])
    late = files.pop("labels/img011.txt")
    evaluation = unieval.evaluate(stored(tmp_path, files | PICTURES), FOUND)
    corrected = evaluation.corrected([addition(evaluation.dataset, 11, "cat", new_box=(1, 1, 9, 9))])
    stored(tmp_path, {"labels/img011.txt": late})
    with pytest.raises(unieval.InputError, match="have changed"):
        corrected.files()


def test_a_change_that_touches_no_label_is_carried_over(tmp_path):
    evaluation = unieval.evaluate(stored(tmp_path, TRUTHS["voc"][0]), FOUND)
    file = tmp_path / "Annotations/img000.xml"
    file.write_text("<!-- checked -->" + file.read_text())
    written = evaluation.corrected([fix_of(evaluation.dataset, 0, "wrong_class", new_class="dog")]).files()
    assert written.text("Annotations/img000.xml") == file.read_text().replace("cat", "dog")


def test_fixes_to_a_corrected_evaluation_keep_the_earlier_ones():
    found = w.results(SCENE)[:3]
    evaluation = unieval.evaluate(w.bunch(TRUTHS["coco"][0]), found, only_predicted_images=True)
    once = evaluation.corrected([fix_of(evaluation.dataset, 0, "deleted_label")]).evaluation
    twice = once.corrected([fix_of(once.dataset, 0, "deleted_label")])
    assert not twice.is_in_own_format
    assert len(json.loads(twice.to_bytes())["annotations"]) == len(SCENE.objects) - 2


def test_a_truth_that_is_opened_a_second_time_still_knows_its_files(disk_cache, tmp_path):
    folder = stored(tmp_path / "set", TRUTHS["yolo"][0])
    first = corrected_of(folder).files(only_changed=True).entries
    finish_writing()
    assert corrected_of(folder).files(only_changed=True).entries == first
    assert "data.yaml" in first


@pytest.mark.parametrize("names", ["labels/classes.txt", "classes.txt", "labels/obj.names"])
def test_a_sorted_bundle_keeps_every_list_of_the_truths_classes(names):
    line, listed = "0 .5 .5 .2 .2", "cat\ndog"
    files = {"labels/a.txt": line, names: listed, "data.yaml": "nc: 2\nnames: [cat, dog]"}
    files |= {"runs/labels/a.txt": f"{line} .9", "runs/labels/classes.txt": listed}
    files |= {"labels/obj.data": "classes = 2"} if names.endswith(".names") else {}
    bundle = unbundle(w.bunch(files))
    evaluation = unieval.evaluate(bundle.truth, *bundle.predictions.values())
    corrected = evaluation.corrected([fix_of(evaluation.dataset, 0, "wrong_class", new_class="fox")])
    written = corrected.files(only_labels=True)
    assert set(written.entries) == {name for name in files if not name.startswith("runs")}
    assert written.text("data.yaml") == 'nc: 3\nnames: [cat, dog, "fox"]'
    assert written.text(names).split() == ["cat", "dog", "fox"]
    assert all(written.read(name) != files[name].encode() for name in written.entries)
