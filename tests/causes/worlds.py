"""Seeded worlds in which nothing matters but what a test plants, as independent images or as video."""

import numpy as np
import pandas as pd

from unieval.core.dataset import Classes, Dataset, Images, Objects, Predictions
from unieval.evaluation import Evaluation
from unieval.geometry.boxes import Boxes
from unieval.geometry.whole_images import WholeImages
from unieval.tasks import TASKS

NAMES = ("cat", "dog", "bird", "fish", "horse")
LAYOUTS = ("independent", "named clips", "consecutive frames")
_SIDE, _CELL = 640, 160


def world(
    seed,
    chance=lambda facts: 0.2,
    *,
    images=2000,
    task="detection",
    layout="independent",
    frames=20,
    together=0.8,
    crowd=3,
    columns=lambda rng, count: {},
    false_alarms=lambda metadata: 0.5,
    group=None,
    model=0,
):
    """Objects fail with `chance(facts)`. Another `model` has the same truth and other luck.

    The frames of a clip have the same objects and metadata, and `together` of their results are the same.
    Named clips are shuffled and have the column "video"; consecutive frames have no sign of their clip.
    """
    rng, luck = np.random.default_rng(seed), np.random.default_rng([seed, model, 1])
    frames = 1 if layout == "independent" else frames
    clips = images // frames
    clip = np.repeat(np.arange(clips), frames)
    clip = rng.permutation(clip) if layout == "named clips" else clip
    of_clips = {
        "light": rng.choice(["day", "dusk", "night"], clips),
        "weather": rng.choice(["clear", "rain", "fog", "snow"], clips),
        "camera": rng.choice(list("abcde"), clips),
        "speed": rng.random(clips).round(1),
        **columns(rng, clips),
    }
    metadata = pd.DataFrame(of_clips).iloc[clip].reset_index(drop=True)
    if layout == "named clips":
        metadata["video"] = [f"v{each}" for each in clip]

    # Each clip has 16 places for a box: its objects take the first few, and a false alarm the last.
    cell = np.argsort(rng.random((clips, 16)), axis=1)
    extent = rng.uniform(20, 120, (clips, 16, 2))
    corner = np.stack([cell % 4, cell // 4], -1) * _CELL + rng.random((clips, 16, 2)) * (_CELL - extent)
    boxes, labels = np.concatenate([corner, extent], -1), rng.integers(5, size=(clips, 16), dtype=np.int32)
    counts = np.ones(clips, int) if task == "classification" else rng.integers(1, 2 * crowd, clips)
    image, place = np.nonzero(np.arange(16) < counts[clip, None])

    def draws():
        is_shared = luck.random((len(clip), 16)) < together
        return np.where(is_shared, luck.random((clips, 16))[clip], luck.random((len(clip), 16)))

    box, label, draw = boxes[clip[image], place], labels[clip[image], place], draws()
    facts = metadata.iloc[image].reset_index(drop=True)
    facts = facts.assign(name=np.array(NAMES)[label], area=box[:, 2] * box[:, 3])
    fails = draw[image, place] < np.asarray(chance(facts))
    is_confused = fails & (draws()[image, place] < (1 if task == "classification" else 0.4))
    guess = (label + is_confused * (1 + 4 * draws()[image, place]).astype(np.int32)) % 5
    is_kept = is_confused | ~fails
    alarmed = np.flatnonzero((draw[:, -1] < np.asarray(false_alarms(metadata))) & (task != "classification"))

    def shapes(boxes):
        return {"shapes": Boxes.of(boxes) if TASKS[task].has_shapes else WholeImages.of(len(boxes))}

    none = np.zeros(len(image), bool)
    dataset = Dataset(
        TASKS[task],
        Images(
            tuple(f"{at}.jpg" for at in range(len(clip))), *np.full((2, len(clip)), 1.0 * _SIDE), metadata
        ),
        Classes(NAMES),
        Objects(image=image.astype(np.int32), label=label, crowd=none, difficult=none, **shapes(box)),
        Predictions(
            image=np.append(image[is_kept], alarmed).astype(np.int32),
            label=np.append(guess[is_kept], labels[clip[alarmed], -1]),
            score=luck.random(is_kept.sum() + len(alarmed)),
            **shapes(np.concatenate([box[is_kept], boxes[clip[alarmed], -1]])),
        ),
        group=group,
    )
    return Evaluation.of(dataset, confidence=0.0)


def planted(seed, task, proxy=True):
    """Recall is 0.6 with glare, in 5% of 2,000 images, and otherwise 0.8. Wet images mostly have glare."""

    def columns(rng, count):
        glare = rng.permutation(count) < 0.05 * count
        wet = rng.random(count) < np.where(glare, 0.8, 0.02)
        return {"glare": glare, "wet": wet} if proxy else {"glare": glare}

    return world(seed, lambda facts: 0.2 + 0.2 * facts.glare, task=task, columns=columns)


def claims(evaluation):
    """The kinds of pattern that are stated anywhere."""
    kinds = {each.kind for each in evaluation.findings()} & {"cause", "signature", "class", "confusion"}
    tables = {"cause": evaluation.causes(), "signature": evaluation.signatures()}
    return kinds | {kind for kind, table in tables.items() if len(table)}
