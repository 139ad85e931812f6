"""Several labels an image, against scikit-learn, plain loops and published answers."""

import io
import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import unieval
from unieval.analysis.label_issues.decisions import undecided
from unieval.analysis.label_issues.ranking import rank_suspects
from unieval.analysis.metrics import curves
from unieval.export.predictions import predictions_file

NAMES = list("abcde")
ECG = ["1dAVb", "RBBB", "LBBB", "SB", "AF", "ST"]


def drawn(seed, images=80, skill=0.35):
    """Scores of one digit, so that many tie and some are 0."""
    rng = np.random.default_rng(seed)
    true = rng.random((images, len(NAMES))) < rng.uniform(0.2, 0.5, len(NAMES))
    return true, np.clip(rng.normal(0.3 + skill * true, 0.3), 0, 1).round(1)


def framed(values):
    return pd.DataFrame(values * 1, columns=NAMES, index=[f"{at}.jpg" for at in range(len(values))])


def evaluated(true, scores, **options):
    return unieval.evaluate(framed(true), framed(scores), group="image", **{"confidence": 0.5} | options)


def expected(true, scores, threshold):
    said = scores >= threshold
    answers = {
        "mAP": sk.average_precision_score(true, scores),
        "roc_auc": sk.roc_auc_score(true, scores),
        "hamming_loss": sk.hamming_loss(true, said),
        "subset_accuracy": sk.accuracy_score(true, said),
    }
    for average in ("micro", "macro"):
        rates = sk.precision_recall_fscore_support(true, said, average=average, zero_division=0)
        answers |= {f"{average}_{name}": rates[at] for at, name in enumerate(("precision", "recall", "f1"))}
    return answers


@pytest.mark.parametrize("seed", range(8))
def test_the_metrics_are_scikit_learns(seed):
    true, scores = drawn(seed)
    thresholds = np.random.default_rng(seed).integers(0, 10, len(NAMES)) / 10
    evaluation = evaluated(
        true, scores, metadata=pd.DataFrame({"odd": np.arange(80) % 2}, framed(true).index)
    )
    assert evaluation.task == "multilabel"
    assert evaluation.metrics() == pytest.approx(expected(true, scores, 0.5))
    own = evaluation.at(confidence=dict(zip(NAMES, thresholds.tolist(), strict=True)))
    assert own.metrics() == pytest.approx(expected(true, scores, thresholds))
    assert evaluation.where(odd=1).metrics() == pytest.approx(expected(true[1::2], scores[1::2], 0.5))
    two = evaluation.where(**{"class": ["a", "b"]})
    assert two.metrics() == pytest.approx(expected(true[:, :2], scores[:, :2], 0.5))
    classes = own.classes()
    two_by_two = sk.multilabel_confusion_matrix(true, scores >= thresholds).reshape(-1, 4)
    assert classes[["tn", "fp", "fn", "tp"]].to_numpy().tolist() == two_by_two.tolist()
    assert classes["AP"].tolist() == pytest.approx(sk.average_precision_score(true, scores, average=None))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("threshold", [0.2, 0.5, 0.8])
def test_a_wrong_label_pairs_with_a_missed_one_surest_first(seed, threshold):
    true, scores = drawn(seed)
    pairs = Counter()
    for has, score in zip(true, scores, strict=True):
        order = sorted(range(len(NAMES)), key=lambda at: -score[at])
        missed = [NAMES[at] for at in order if has[at] and score[at] < threshold]
        for at in (at for at in order if score[at] >= threshold):
            pairs[NAMES[at] if has[at] else missed.pop(0) if missed else "", NAMES[at]] += 1
        pairs.update((name, "") for name in missed)
    table = evaluated(true, scores, confidence=threshold).pairs[["true_class", "predicted_class"]]
    assert Counter(map(tuple, table.astype(object).fillna("").to_numpy())) == pairs


def test_a_label_that_is_not_listed_scores_nothing():
    true, scores = drawn(0)
    rows = (
        framed(scores).rename_axis("image").reset_index().melt("image", var_name="label", value_name="score")
    )
    evaluation = unieval.evaluate(framed(true), rows[rows["score"] > 0.25], confidence=0.5)
    assert evaluation.metrics() == pytest.approx(expected(true, scores * (scores > 0.25), 0.5))


def test_the_curves_are_each_labels_own():
    true, scores = drawn(0)
    distribution = evaluated(true, scores).distribution
    precision, recall, _ = sk.precision_recall_curve(true[:, 1], scores[:, 1])
    x, y = curves.precision_recall(distribution, ["b"])["b"]
    assert y[1:] == pytest.approx([precision[recall >= at].max() for at in x[1:]])
    false, found, _ = sk.roc_curve(true[:, 1], scores[:, 1], drop_intermediate=False)
    x, y = curves.roc(distribution, ["b"])["b"]
    assert y == pytest.approx([found[false <= at].max() for at in x])


def test_other_labels_are_conditions():
    true, scores = drawn(0)
    beside = evaluated(true, scores).where(with_a=True).classes()
    assert beside.loc["b", "recall"] == pytest.approx((scores[true[:, 0] & true[:, 1], 1] >= 0.5).mean())


def test_noise_is_an_alert_and_has_no_cause():
    noise = evaluated(*drawn(0, 5000, skill=0))
    assert "chance" in noise.alerts[0] and noise.causes().empty
    skilled = evaluated(*drawn(0, 5000))
    assert not skilled.alerts and skilled.causes().empty


def test_planted_label_errors_come_first_and_their_fixes_restore_the_truth():
    true = drawn(0)[0]
    true[:3] = [1, 0, 0, 0, 0]
    given = true.copy()
    given[:3] = [[0, 0, 0, 0, 0], [1, 1, 0, 0, 0], [0, 0, 1, 0, 0]]
    evaluation = evaluated(given, 0.05 + 0.9 * true)
    issues = evaluation.label_issues(evaluation, min_probability=0).sort_values("image")
    assert issues["kind"].tolist() == ["forgotten_label", "stray_label", "wrong_class"]
    assert issues["models"].tolist() == [2, 2, 2]
    corrected = evaluation.corrected(issues)
    assert corrected.evaluation.metrics()["subset_accuracy"] == 1
    assert (pd.read_csv(io.BytesIO(corrected.to_bytes()), index_col=0).to_numpy() == true).all()
    overlaps = evaluation.matches.overlaps
    decisions = dict(zip(issues["fix"], [True, False], strict=False))
    assert undecided(rank_suspects(overlaps), overlaps, decisions)["kind"].tolist() == ["wrong_class"]


def test_exported_predictions_read_back():
    true, scores = drawn(0)
    evaluation = evaluated(true, scores)
    written = pd.read_csv(io.BytesIO(predictions_file(evaluation.distribution)))
    assert unieval.evaluate(framed(true), written, confidence=0.5).metrics() == evaluation.metrics()


def assert_answers(evaluation, answers):
    names = {"mAP": "macro_AP", "micro_f1": "micro_F1", "macro_f1": "macro_F1", "roc_auc": "macro_AUROC"}
    names |= {name: name for name in ("hamming_loss", "subset_accuracy")}
    at_half = evaluation.at(confidence=0.5)
    for own, theirs in names.items():
        if theirs in answers or own != "roc_auc":
            assert at_half.metrics()[own] == pytest.approx(answers[theirs], abs=1e-6)
    for own, theirs in (("AP", "AP"), ("f1", "F1")):
        assert at_half.classes()[own].fillna(0).to_dict() == pytest.approx(answers[theirs], abs=1e-6)
    assert not evaluation.alerts


def test_chest_x_rays(real_data):
    folder = real_data / "multilabel_chest_xray"
    evaluation = unieval.evaluate(folder / "truth.csv", folder / "preds.csv")
    assert_answers(evaluation, json.loads((folder / "expected.json").read_text()))


def test_coco_as_tags(real_data):
    folder = real_data / "multilabel_coco"
    evaluation = unieval.evaluate(folder / "tags.csv", folder / "scores_detr.csv")
    assert_answers(evaluation, json.loads((folder / "expected.json").read_text())["all_80_labels"])


def test_ten_seeds_on_electrocardiograms(real_data):
    folder = real_data / "multilabel_ecg"
    answers = json.loads((folder / "expected.json").read_text())["at_score_0.5_or_more"]
    seeds = {
        name: unieval.evaluate(folder / "gold_standard.csv", folder / "seeds" / f"{name}.npy", classes=ECG)
        for name in (f"model_{seed}" for seed in range(1, 11))
    }
    for name, evaluation in seeds.items():
        assert_answers(evaluation, answers[name])
    history = unieval.history(folder / "seeds", truth=folder / "gold_standard.csv", classes=ECG)
    assert history.models == list(seeds)
    published = [answers[name]["macro_AP"] for name in seeds]
    assert history.metrics()["mAP"].tolist() == pytest.approx(published, abs=1e-6)


def test_the_sample_has_the_classes_of_the_grocery_masks(samples):
    source = json.loads((samples / "groceries" / "truth.json").read_bytes())
    folder = samples / "grocery_labels"
    evaluation = unieval.evaluate(folder / "truth.csv", folder / "baseline.csv")
    names = {each["id"]: each["name"] for each in source["categories"]}
    labels = {(each["image_id"], names[each["category_id"]]) for each in source["annotations"]}
    assert evaluation.classes()["objects"].to_dict() == Counter(name for _, name in labels)
    assert evaluation.task == "multilabel" and not evaluation.alerts
    assert "dark" in evaluation.causes()["rule"][0]
