"""Images as paths, arrays and PIL images reach the image that they show."""

import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.memory.stand_ins import Results, classifier, dicts, files
from unieval import Evaluator, InputError, evaluate
from unieval.readers.memory import pictures as in_memory


def pixels(number):
    """Wider than high, and of a colour that tells it from the others."""
    return np.full((36, 48, 3), [number, 200, 30], np.uint8)


def shown(evaluation):
    """The number of each image's picture, by the image's name."""
    dataset, numbers = evaluation.dataset, {}
    for row, name in enumerate(dataset.images.names):
        values = np.asarray(Image.open(io.BytesIO(dataset.pictures.read(row))))
        assert np.array_equal(values, pixels(values[0, 0, 0]))
        numbers[name] = values[0, 0, 0]
    return numbers


@pytest.fixture
def paths(tmp_path):
    for number in range(60):
        Image.fromarray(pixels(number)).save(tmp_path / f"{number:03}.png")
    return sorted(tmp_path.glob("*.png"))


@pytest.mark.parametrize(
    "form",
    [
        lambda values: values,
        Image.fromarray,
        lambda values: values.transpose(2, 0, 1) / np.float32(255),
        lambda values: values.astype(float),
    ],
)
def test_pixels_run_beside_a_shuffled_list(form):
    targets, outputs = (side[::-1] for side in dicts())
    evaluation = evaluate(targets, outputs, images=[form(pixels(each["image_id"])) for each in targets])
    assert shown(evaluation) == {str(id): id for id in range(1, 25)}
    assert (set(evaluation.dataset.images.width), set(evaluation.dataset.images.height)) == ({48}, {36})


def test_nothing_is_encoded_until_it_is_shown(monkeypatch):
    monkeypatch.setattr(in_memory, "as_png", lambda item: pytest.fail("it was encoded"))
    assert evaluate(*dicts(), images=np.zeros((24, 3, 360, 480))).metrics()["AP"] > 0


def test_two_lists_of_one_size_do_not_share_what_was_measured():
    labels = [0, 1] * 5
    dark, light = (evaluate(labels, labels, images=np.full((10, 8, 8, 3), v, np.uint8)) for v in (9, 240))
    assert [len(each.where(brightness=(0, 0.5))) for each in (dark, light)] == [10, 0]


def test_a_normalised_tensor_is_stretched():
    values = np.linspace(-2, 2.5, 3 * 8 * 9).reshape(3, 8, 9)
    pictures = evaluate([0], [0], images=[values]).dataset.pictures
    read = np.asarray(Image.open(io.BytesIO(pictures.read(0))))
    assert (read.shape, read.min(), read.max()) == ((8, 9, 3), 0, 255)


def test_paths_name_the_images_of_lists_and_arrays(paths):
    targets, outputs = (side[::-1] for side in dicts())
    evaluation = evaluate(targets, outputs, images=paths[24:0:-1])
    assert shown(evaluation) == {f"{id:03}.png": id for id in range(1, 25)}
    assert evaluation.metrics()["AP"] == evaluate(targets, outputs).metrics()["AP"]
    labels, logits = classifier()
    evaluation = evaluate(labels, logits, images=paths[::-1], metadata=pd.DataFrame({"light": labels}))
    assert list(shown(evaluation).values()) == list(range(59, -1, -1))
    assert evaluation.metrics()["accuracy"] == (logits.argmax(axis=1) == labels).mean()
    assert evaluation.dataset.images.metadata["light"].tolist() == labels.tolist()
    assert evaluation.grid(tiles=4)._repr_html_().count("data:image") > 0


def test_a_path_that_leads_nowhere_is_noted(paths):
    notes = evaluate([0, 1], [0, 1], images=[paths[0], paths[0].with_name("gone.png")]).notes
    assert any('no file for 1 picture: "gone.png"' in note for note in notes)


def test_a_files_images_are_found_by_name_or_plainly_in_order(paths):
    truth, results = files()
    expected = {f"{id:03}.jpg": id for id in range(1, 25)}
    for images in (
        paths[::-1],
        {name: pixels(id) for name, id in expected.items()},
        map(pixels, range(1, 25)),
    ):
        assert shown(evaluate(truth, results, images=images)) == expected
    with pytest.raises(InputError, match="dict by their names"):
        evaluate(truth | {"images": truth["images"][::-1]}, results, images=[pixels(0)] * 24)


def test_a_report_and_exports_of_what_is_in_memory(tmp_path):
    targets, outputs = dicts()
    evaluation = evaluate(
        targets, outputs, images=[pixels(at).repeat(10, 0).repeat(10, 1) for at in range(24)]
    )
    evaluation.report(tmp_path / "report.html")
    assert "data:image" in (tmp_path / "report.html").read_text()
    evaluation.corrected([]).save(tmp_path / "truth.json")
    again = evaluate(tmp_path / "truth.json", evaluation.save_predictions(tmp_path / "found.json"))
    assert again.metrics() == pytest.approx(evaluation.metrics())


def test_label_maps_and_their_pictures(paths):
    true, said = np.random.default_rng(0).integers(0, 3, (2, 4, 36, 48), np.uint8)
    for images in (paths[:4], list(map(pixels, range(4)))):
        evaluation = evaluate(list(map(Image.fromarray, true)), said, images=images)
        assert shown(evaluation) == {str(at): at for at in range(4)}


def test_ultralytics_brings_its_pictures_in_blue_green_red(paths):
    box = np.array([[1, 1, 20, 20, 0.9, 0]], np.float32)
    targets = [{"boxes": box[:, :4], "labels": [0]}] * 2
    of_arrays = [Results(pixels(at)[..., ::-1], f"image{at}.jpg", {0: "cat"}, box) for at in (1, 0)]
    assert shown(evaluate(targets, of_arrays)) == {"0": 1, "1": 0}
    of_files = [Results(pixels(0), str(paths[at]), {0: "cat"}, box) for at in (7, 5)]
    assert shown(evaluate(targets, of_files)) == {"007.png": 7, "005.png": 5}
    evaluator = Evaluator()
    evaluator.update(of_files, targets)
    assert shown(evaluator.compute()) == {"005.png": 5, "007.png": 7}


@pytest.mark.parametrize("ids", [None, [2, 1], ["b", "a"]])
def test_an_evaluator_copies_the_pixels(ids):
    evaluator, batch = Evaluator(), np.stack([pixels(7), pixels(9)])
    evaluator.update([0, 1], [1, 1], images=batch, ids=ids)
    batch[:] = 0
    assert shown(evaluator.compute()) == dict(zip(map(str, ids or [0, 1]), [7, 9], strict=True))


@pytest.mark.parametrize(
    ("images", "message"),
    [
        ([pixels(0)], "has 1 picture, and the truth has 2 images"),
        ([pixels(0), None], "image 2: expected a path, an array or a PIL image"),
        ([np.zeros((9, 9, 9))] * 2, r"its shape is \(9, 9, 9\)"),
        ([".", "."], "is a folder"),
    ],
)
def test_faults_are_named(images, message):
    with pytest.raises(InputError, match=message):
        evaluate([0, 1], [0, 1], images=images)
