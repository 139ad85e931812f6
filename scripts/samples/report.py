"""Print the figures in the samples' READMEs, as pycocotools and scikit-learn compute them."""

import contextlib
import io

import numpy as np
from files import SAMPLE_DATA
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from sklearn.metrics import accuracy_score, f1_score, log_loss


def grocery_figures(model: str, scene: str) -> list[float]:
    """Box AP, box AP50, mask AP and mask AP50."""
    figures = []
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(SAMPLE_DATA / "groceries" / "truth.json")
        for shape in ("bbox", "segm"):
            run = COCOeval(truth, truth.loadRes(str(SAMPLE_DATA / "groceries" / f"{model}.json")), shape)
            run.params.imgIds = [key for key, image in truth.imgs.items() if scene in ("all", image["scene"])]
            run.evaluate()
            run.accumulate()
            run.summarize()
            figures += list(run.stats[:2])
    return figures


def fashion_figures(model: str) -> list[float]:
    """Accuracy, macro F1 and log loss."""
    labels = np.loadtxt(SAMPLE_DATA / "fashion" / "truth.csv", str, delimiter=",")[1:, 1]
    table = np.loadtxt(SAMPLE_DATA / "fashion" / f"{model}.csv", str, delimiter=",")[:, 1:]
    truth, scores = (labels[:, None] == table[0]).argmax(1), table[1:].astype(float)
    predicted = scores.argmax(1)
    return [
        accuracy_score(truth, predicted),
        f1_score(truth, predicted, average="macro"),
        log_loss(truth, scores / scores.sum(1, keepdims=True)),
    ]


def print_row(names: list[str], figures: list[float]) -> None:
    print("|", " | ".join(names + [f"{figure:.4f}" for figure in figures]), "|")


if __name__ == "__main__":
    for scene in ("all", "normal", "dark", "blurred"):
        for model in ("baseline", "augmented"):
            print_row([scene, model], grocery_figures(model, scene))
    for model in ("linear", "cnn"):
        print_row([model], fashion_figures(model))
