import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

import unieval
from tests.readers.writers import bunch, file, notes, npy, offered, picture
from unieval.core.errors import AmbiguousInput, InputError
from unieval.readers import read

TRUTH = file("truth.csv", "image,label\na.jpg,cat\nb.jpg,dog\nc.jpg,NA\n")
SCORES = "image,dog,cat,NA\nc.jpg,0.5,0.25,0.25\na.jpg,0.125,0.75,0.125\nb.jpg,0.5,0.5,0\n"
EXPECTED = {"a.jpg": ("cat", 0.75), "b.jpg": ("dog", 0.5), "c.jpg": ("dog", 0.5)}


def predicted(dataset):
    side = dataset.predictions
    scores = [None] * len(side) if side.score is None else np.round(side.score, 6).tolist()
    labels = [dataset.classes.names[label] for label in side.label]
    return {
        dataset.images.names[image]: pair
        for image, *pair in zip(side.image, labels, scores, strict=True)
        for pair in [tuple(pair)]
    }


@pytest.mark.parametrize(
    "text",
    [
        SCORES,
        SCORES.replace(",", ";").replace("0.", "0,"),
        "sep=;\n" + SCORES.replace(",", ";"),
        SCORES.replace(",", "\t"),
        SCORES.replace(",", ", "),
        "Results of run 7, exported today\n\n" + SCORES,
        "Results,,,\n,,,\n" + SCORES + ",,,\n",
        SCORES.replace("image,dog,cat", " Image Name ,Dog,CAT"),
        SCORES.replace("dog,cat,NA", "prob_dog,prob_cat,prob_NA"),
        SCORES.replace("image", ""),
        SCORES.replace(".jpg", ""),
        SCORES.replace("\na.", "\nC:\\data\\a."),
        "filename,label,prob\na.jpg,cat,0.75\nb.jpg,dog,0.5\nc.jpg,dog,0.5\n",
        "image,prediction,confidence\na.jpg,cat,75%\nb.jpg,dog,50%\nc.jpg,dog,50%\n",
        "filename,label_0,label_1,prob_0,prob_1\na.jpg,cat,NA,0.75,0.2\nb.jpg,dog,NA,0.5,0.2\nc.jpg,dog,NA,0.5,0.2\n",
        "a.jpg,cat,75\nb.jpg,dog,50\nc.jpg,dog,50\n",
    ],
)
def test_tables_as_people_save_them(text):
    assert predicted(read(TRUTH, file("model.csv", text))) == EXPECTED


def test_score_columns_follow_the_truths_classes():
    dataset = read(TRUTH, file("model.csv", SCORES))
    assert dataset.classes.names == ("NA", "cat", "dog")
    assert dataset.predictions.class_scores[1].tolist() == [0.125, 0.75, 0.125]


def test_names_stay_text():
    names = ["NA", "None", "007", "7", "猫", "traffic light", "<b>x</b>", "=1+1", "1.50", "true"]
    text = pd.DataFrame({"image": range(10), "label": names, "prediction": names}).to_csv(index=False)
    for written in (text, text.replace("=1", "'=1")):
        dataset = read(file("both.csv", written))
        assert (
            [label for label, _ in predicted(dataset).values()]
            == names
            == [dataset.classes.names[n] for n in dataset.objects.label]
        )


def test_names_that_look_the_same_are_one_class():
    dataset = read(["café", "cafe\u0301", " café", "Cat", "cat"], ["café"] * 5)
    assert sorted(dataset.classes.names) == ["Cat", "café", "cat"] and "kept apart" in notes(dataset)


def test_a_predicted_class_may_be_spelled_in_two_ways():
    assert read(["cat", "cat", "dog"], ["cat", "Cat.", "dog"]).predictions.label.tolist() == [0, 0, 1]


def test_a_class_may_be_named_like_a_header():
    scores = pd.DataFrame({"cat": [0.1, 0.6], "dog": [0.2, 0.3], "target": [0.7, 0.1]})
    assert predicted(read(["target", "cat"], scores)) == {"0": ("target", 0.7), "1": ("cat", 0.6)}


def test_one_table_with_both_sides_and_metadata():
    table = pd.DataFrame(
        {"label": ["cat", "dog"], "cat": [0.9, 0.7], "dog": [0.1, 0.3], "lux": [3, 50], "site": ["a", "b"]}
    )
    dataset = read(table)
    assert predicted(dataset) == {"0": ("cat", 0.9), "1": ("cat", 0.7)}
    assert dataset.images.metadata.to_dict("list") == {"lux": [3, 50], "site": ["a", "b"]}
    with pytest.raises(AmbiguousInput, match="predicted class"):
        read(TRUTH)


@pytest.mark.parametrize("change", [np.log, lambda p: 100 * p, lambda p: np.log(p) + 9, lambda p: p / 2])
def test_other_scales_become_probabilities(change):
    scores = softmax(np.random.default_rng(0).normal(size=(9, 3)), axis=1)
    dataset = read(np.arange(9) % 3, change(scores))
    assert dataset.predictions.class_scores == pytest.approx(scores) and notes(dataset)


def test_arrays_are_neither_copied_nor_changed():
    scores = np.eye(4, dtype=np.float32)
    dataset = read([0, 1, 2, 3], scores, classes=["d", "c", "b", "a"])
    assert np.shares_memory(dataset.predictions.class_scores, scores) and dataset.classes.names == tuple(
        "dcba"
    )
    stored = read(
        file("labels.npy", npy(np.array(["x", "y"]))),
        file("scores.npy", npy(np.asfortranarray([[0.2, 0.8], [0.1, 0.9]]))),
    )
    assert predicted(stored) == {"0": ("y", 0.8), "1": ("y", 0.9)} and "alphabetical" in notes(stored)


def test_series_are_joined_by_their_image_names():
    dataset = read(pd.Series({"a": "cat", "b": "dog"}), pd.Series({"b": "dog", "a": "cat"}))
    assert predicted(dataset) == {"a": ("cat", None), "b": ("dog", None)}


def test_labels_from_1_against_score_columns():
    labels = np.arange(30) % 3
    assert read(labels + 1, np.eye(3)[labels]).predictions.label.tolist() == labels.tolist()


def test_random_labels_are_never_renumbered():
    for seed in range(60):
        true, guessed = np.random.default_rng(seed).integers(0, 2 + seed % 5, (2, 3 + seed // 2))
        assert [int(label) for label, _ in predicted(read(true, guessed)).values()] == guessed.tolist()


def test_a_folder_a_class_with_ultralytics_output():
    truth = bunch({"val/cat/1.jpg": picture(), "val/big dog/2.jpg": picture()})
    dataset = read(truth, bunch({"1.txt": "0.90 big dog\n0.10 cat\n", "2.txt": "0.60 big dog\n0.40 cat\n"}))
    assert predicted(dataset) == {"cat/1.jpg": ("big dog", 0.9), "big dog/2.jpg": ("big dog", 0.6)}
    assert dataset.pictures.found.all()


def test_a_picture_is_never_taken_from_another_class():
    truth = pd.DataFrame({"image": ["cat/1.jpg", "cat/2.jpg"], "label": "cat"})
    dataset = read(truth, truth, images=bunch({"x/cat/1.jpg": picture(), "x/dog/2.jpg": picture()}))
    assert dataset.pictures.found.tolist() == [True, False]


@pytest.mark.parametrize(
    ("truth", "predictions", "message"),
    [
        ("image,label\ncat/1.jpg,cat\ndog/1.jpg,dog", "image,label\n1.jpg,cat", "could be any of"),
        ("image,label\n1.jpg,cat", "image,label\ncat/1.jpg,cat\ndog/1.jpg,dog", "could be the image"),
        ("image,label\na,cat\na,dog", "image,label\na,cat", "row 3.*Several labels"),
        ("image,label\na,cat\nb,dog\nc,cat;dog", "image,label\na,cat", "row 4.*Several labels"),
        ("image,cat,dog\na,1,0\nb,1,1", "image,label\na,cat", "row 3.*Several labels"),
        ("image,label\na,cat\nb,", "image,label\na,cat", 'row 3: "label" is empty'),
        (SCORES, "image,label\na.jpg,cat", "swapped"),
        ("image,label\na,cat\nb,dog", "image,cat,dog\na,0.5,0.5\nb,high,0.1", 'row 3: "cat" is "high"'),
        ("image,label\na,cat\nb,dog", "image,cat,dog\na,0.5,0.5\nb,0.9", "row 3.*missing"),
        ("label\ncat\ndog", "label\ncat", "same number"),
        ('image,label\na,"cat\nb,dog', "label\ncat", "row 2: a quote never closes"),
        ('image,label\n"a,cat\nb,dog', "label\ncat", "row 2: a quote never closes"),
        ("image,label\n" + "a,cat\n" * 60 + "b,dog,x", "label\ncat", "row 62: there are more cells"),
        ("image,label\na,café".encode("cp1252"), "image,label\na,cat", "line 2.*UTF-8"),
        (npy(np.array([{}], object)), "label\ncat", "pickled"),
    ],
)
def test_stops(truth, predictions, message):
    with pytest.raises(InputError, match=message):
        read(file("truth.csv", truth), file("model.csv", predictions))


def test_labels_from_1_take_a_list_of_names():
    dataset = read([1, 2, 3], [1, 2, 2], classes=["a", "b", "c"])
    assert [dataset.classes.names[label] for label in dataset.objects.label] == ["a", "b", "c"]
    assert [label for label, _ in predicted(dataset).values()] == ["a", "b", "b"]
    assert read([1, 2, 3], np.eye(3), classes=["a", "b", "c"]).predictions.label.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "columns",
    [
        {"prediction": ["ill", "well", "well", "ill"], "prob": [0.875, 0.25, 0.125, 0.625]},
        {"prediction": ["ill", "well", "well", "ill"], "prob": [0.125, 0.75, 0.875, 0.375]},
        {"prediction": ["ill", "well", "well", "ill"], "prob": [0.875, 0.75, 0.875, 0.625]},
        {"p_well": [0.125, 0.75, 0.875, 0.375]},
        {"P(ill)": [0.875, 0.25, 0.125, 0.625]},
    ],
)
def test_one_score_for_two_classes(columns):
    dataset = read(pd.DataFrame({"label": ["ill", "well", "ill", "ill"], **columns}))
    expected = [("ill", 0.875), ("well", 0.75), ("well", 0.875), ("ill", 0.625)]
    assert list(predicted(dataset).values()) == expected


@pytest.mark.parametrize("header", ["prediction", "score", "y_prob", "Ergebnis"])
def test_one_score_asks_whose_it_is_unless_the_labels_are_0_and_1(header):
    random = np.random.default_rng(0)
    is_defect = random.integers(0, 2, 200)
    score = np.clip(0.35 + 0.3 * is_defect + random.normal(0, 0.25, 200), 0.01, 0.99)
    names, scores = np.where(is_defect, "defect", "normal"), pd.DataFrame({header: score})
    assert offered(names, scores) == [{"positive_class": "defect"}, {"positive_class": "normal"}]
    for evaluation in (
        unieval.evaluate(names, scores, positive_class="defect"),
        unieval.evaluate(names, scores, classes=["normal", "defect"]),
        unieval.evaluate(is_defect, scores),
    ):
        assert evaluation.metrics()["roc_auc"] == pytest.approx(roc_auc_score(is_defect, score))
        assert any('probability of "' in note for note in evaluation.notes)


def test_one_score_cannot_tell_three_classes_apart():
    with pytest.raises(InputError, match="only tell two classes apart"):
        read([0, 1, 2], [0.1, 0.9, 0.8])


def test_an_index_at_odds_with_the_order_stops():
    truth, guessed = pd.Series([0, 1, 2], [5, 3, 9]), pd.Series([2, 1, 0], [9, 3, 5])
    for sides in ((truth, guessed), (truth.to_frame("label"), guessed.to_frame("prediction"))):
        with pytest.raises(InputError, match="different orders"):
            read(*sides)
    assert read(truth, pd.Series([0, 1, 2])).predictions.label.tolist() == [0, 1, 2]


def test_dicts_give_each_image_its_class():
    assert predicted(read({1: "cat", 2: "dog"}, {2: "dog", 1: "cat"})) == {
        "1": ("cat", None),
        "2": ("dog", None),
    }


@pytest.mark.parametrize("names", ["xyz", "012"])
def test_a_copy_of_the_truth_is_never_taken_for_the_predictions(names):
    x, y, z = names
    truth = pd.DataFrame({"image": list("abc"), "label": [x, y, z]})
    table = truth.assign(Ist=[x, x, z])
    assert {option["columns"]["prediction"] for option in offered(truth, table)} == {"label", "Ist"}
    assert read(truth, table, columns={"prediction": "Ist"}).predictions.label.tolist() == [0, 0, 2]
    assert read(truth, table, columns={"prediction": "label"}).predictions.label.tolist() == [0, 1, 2]
    usual = truth.assign(pred_name=[x, x, z], pred_score=0.5)
    assert list(predicted(read(truth, usual)).values()) == [(x, 0.5), (x, 0.5), (z, 0.5)]


def test_a_fold_is_no_second_column_of_classes():
    truth, guessed = pd.DataFrame({"label": np.arange(60) % 3}), [0, 1, 2, 0, 1, 1] * 10
    assert (
        read(truth, pd.DataFrame({"label": guessed, "fold": np.arange(60) // 20})).predictions.label.tolist()
        == guessed
    )


def test_top_class_numbers_are_not_scores():
    ranked = np.array([np.roll(np.arange(6), -first) for first in range(6)])
    for kept in (2, 5, 6):
        with pytest.raises(InputError, match="topk"):
            read(np.arange(6), ranked[:, :kept])
    assert read([0, 1], np.array([[1, 0], [0, 1]])).predictions.label.tolist() == [0, 1]


def test_a_sign_is_part_of_a_name():
    assert notes(read([-1, 1], [-1, 1])) == notes(read(["CD4", "CD4-"], ["CD4", "CD4-"])) == ""


def test_a_stated_prediction_stands_against_the_top_score():
    rows = zip(SCORES.split(), ("predicted", "cat", "cat", "dog"), strict=True)
    dataset = read(TRUTH, file("p.csv", "".join(f"{scores},{stated}\n" for scores, stated in rows)))
    assert predicted(dataset) == EXPECTED | {"c.jpg": ("cat", 0.25)}
