"""Errors planted in labels of whole images, for `label_issues`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import unieval

FASHION = Path(__file__).resolve().parents[1] / "sample_data" / "fashion"
TUNED: dict[str, tuple[str | Path, str | Path]] = {
    "CIFAR-10": ("cifar10/ground_truth.csv", "cifar10/pred_cleanlab_model.csv"),
    "Chest X-rays": ("multilabel_chest_xray/truth.csv", "multilabel_chest_xray/preds.csv"),
    "ECG": ("multilabel_ecg/gold_standard.csv", "multilabel_ecg/seeds/model_1.npy"),
    "COCO's classes as tags": ("multilabel_coco/tags.csv", "multilabel_coco/scores_detr.csv"),
}
HELD_OUT: dict[str, tuple[str | Path, str | Path]] = {
    "Fashion, CNN": (FASHION / "truth.csv", FASHION / "cnn.csv"),
    "Fashion, linear": (FASHION / "truth.csv", FASHION / "linear.csv"),
    "ECG, second model": ("multilabel_ecg/gold_standard.csv", "multilabel_ecg/seeds/model_2.npy"),
    "ECG, third model": ("multilabel_ecg/gold_standard.csv", "multilabel_ecg/seeds/model_3.npy"),
    "VOC's classes as tags": ("voc_text/ground-truth.zip", "voc_text/pred_yolov4_tiny.zip"),
}
METHODS = ("self_confidence", "normalized_margin")


def _classes(truth: Path, predictions: Path) -> dict[str, Any]:
    """An array's columns are those of the truth."""
    return {"classes": pd.read_csv(truth).columns.tolist()} if predictions.suffix == ".npy" else {}


def _matrices(evaluation: unieval.Evaluation) -> tuple[np.ndarray, np.ndarray]:
    """The truth and the scores, as images by classes. Of boxes, a class's best score counts."""
    dataset = evaluation.dataset
    objects, predictions = dataset.objects, dataset.predictions
    true = np.zeros((len(dataset.images), len(dataset.classes)), int)
    true[objects.image, objects.label] = 1
    scores = np.zeros(true.shape)
    if predictions.class_scores is None:
        assert predictions.score is not None
        np.maximum.at(scores, (predictions.image, predictions.label), predictions.score)
    else:
        scores[predictions.image] = predictions.class_scores
    return true, scores


def _plant(
    true: np.ndarray, scores: np.ndarray, kinds: list[str], seed: int
) -> tuple[np.ndarray, dict[int, str]]:
    """The spoilt truth, and the kind of error in each spoilt image."""
    rng, spoilt = np.random.default_rng(seed), true.copy()
    images = rng.permutation(np.flatnonzero(true.any(axis=1)))[: len(kinds)].tolist()
    for image, kind in zip(images, kinds, strict=True):
        own, others = np.flatnonzero(true[image]), np.flatnonzero(true[image] == 0)
        if kind != "Does not apply":
            spoilt[image, rng.choice(own)] = 0
        if kind == "Look-alike class":
            spoilt[image, others[scores[true[:, own[0]] == 1].mean(axis=0)[others].argmax()]] = 1
        elif kind != "Missing":
            spoilt[image, rng.choice(others)] = 1
    return spoilt, dict(zip(images, kinds, strict=True))


def _by_unieval(true: np.ndarray, scores: np.ndarray, task: str) -> np.ndarray:
    names = [f"kind{at}" for at in range(true.shape[1])]
    sides = [pd.DataFrame(each, columns=names) for each in (true, scores)]
    if task == "classification":
        sides[0] = pd.DataFrame({"label": sides[0].idxmax(axis=1)})
    truth, predictions = (side.assign(image=[f"{row}.jpg" for row in range(len(true))]) for side in sides)
    issues = unieval.evaluate(truth, predictions, task=task).label_issues(min_probability=0)
    return issues["image"].str.removesuffix(".jpg").astype(int).unique()


def _by_cleanlab(true: np.ndarray, scores: np.ndarray, task: str, method: str) -> np.ndarray:
    from cleanlab import rank
    from cleanlab.multilabel_classification import rank as multilabel

    if task == "classification":
        return np.argsort(rank.get_label_quality_scores(true.argmax(axis=1), scores, method=method))
    labels = [np.flatnonzero(row).tolist() for row in true]
    return np.argsort(multilabel.get_label_quality_scores(labels, scores, method=method))


def rows(
    data: Path, files: dict[str, tuple[str | Path, str | Path]], seeds: Sequence[int], each: int
) -> Iterator[list[str]]:
    for name, pair in files.items():
        truth, predictions = (data / each for each in pair)
        evaluation = unieval.evaluate(truth, predictions, **_classes(truth, predictions))
        true, scores = _matrices(evaluation)
        task = "classification" if evaluation.task == "classification" else "multilabel"
        kinds = [
            "Wrong class",
            *(["Missing", "Does not apply"] if task == "multilabel" else ["Look-alike class"]),
        ]
        found: list[Counter[str]] = [Counter() for _ in range(1 + len(METHODS))]
        for seed in seeds:
            spoilt, errors = _plant(true, scores, kinds * each, seed)
            orders = [
                _by_unieval(spoilt, scores, task),
                *(_by_cleanlab(spoilt, scores, task, m) for m in METHODS),
            ]
            for counts, order in zip(found, orders, strict=True):
                counts.update(errors[image] for image in order[: 2 * len(errors)].tolist() if image in errors)
        for kind in kinds:
            yield [
                name,
                kind,
                " / ".join(f"{100 * counts[kind] / each / len(seeds):.0f}" for counts in found),
            ]
