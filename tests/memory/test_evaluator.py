"""Batches, in any size, order and number of workers, give the numbers of the whole."""

import pickle

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score, jaccard_score

from tests.memory.stand_ins import assert_same, classes, classifier, dicts, from_files, poses, tables
from unieval import Evaluator, InputError, evaluate


def fed(outputs, targets, rows=None, size=5, has_ids=False, **options):
    evaluator, rows = Evaluator(**options), list(range(len(targets)) if rows is None else rows)
    for start in range(0, len(rows), size):
        own = rows[start : start + size]
        batch = (
            side[own] if isinstance(side, np.ndarray) else [side[at] for at in own]
            for side in (outputs, targets)
        )
        evaluator.update(*batch, ids=own if has_ids else None)
    return pickle.loads(pickle.dumps(evaluator))


def dealt(count, workers):
    """As DistributedSampler does."""
    rows = [*range(count), *range(-count % workers)]
    return [rows[rank::workers] for rank in range(workers)]


def tags():
    random = np.random.default_rng(0)
    flags = (random.random((60, 4)) < 0.4).astype(np.float32)
    return flags, random.normal(size=flags.shape) + 2 * flags - 1


def maps():
    random = np.random.default_rng(0)
    true = random.integers(0, 3, (9, 4, 4)).repeat(8, 1).repeat(10, 2)
    logits = np.moveaxis(np.eye(3)[true], 3, 1) + random.normal(size=(9, 3, 4, 4)).repeat(8, 2).repeat(10, 3)
    true[:, 0] = 255
    return true, logits


@pytest.mark.parametrize("size", [1, 5, 24])
def test_boxes_in_a_shuffled_order(size):
    targets, outputs = dicts()
    evaluation = fed(
        outputs, targets, np.random.default_rng(0).permutation(24), size, classes=classes()
    ).compute()
    assert_same(evaluation, from_files())
    assert evaluation.dataset.classes.names == from_files().dataset.classes.names


def test_a_batch_may_hold_nothing():
    targets, outputs = dicts()
    evaluator = fed(outputs, targets, range(1, 24))
    evaluator.update([], [])
    evaluator.update(outputs[:1], [{"image_id": 1}])
    assert_same(evaluator.compute(), from_files())
    evaluator.update([[]], [{"image_id": 99}])
    assert len(evaluator.compute().dataset.images) == 25


def test_masks_are_kept_small():
    targets, outputs = dicts(masks=True)
    evaluator = fed(outputs, targets)
    assert_same(evaluator.compute(), from_files("segmentation"))
    assert_same(evaluator.compute(task="detection"), from_files())
    assert len(pickle.dumps(evaluator)) < sum(each["masks"].nbytes for each in outputs) / 100


def test_keypoints_and_arrays_of_boxes():
    expected, targets, outputs = poses()
    assert_same(fed(outputs, targets).compute(), expected)
    targets, outputs = dicts()
    arrays = tables(outputs, "boxes", "scores", "labels"), tables(targets, "boxes", "labels")
    assert_same(fed(*arrays, size=1).compute(), from_files(plain=True))


def test_classification():
    labels, logits = classifier()
    assert_same(fed(logits, labels, size=7).compute(), evaluate(labels, logits))
    names = np.array(list("abcd"))
    for sides in (
        (logits.tolist(), labels.tolist()),
        (names[logits.argmax(1)].tolist(), names[labels].tolist()),
    ):
        assert fed(*sides).compute().metrics()["accuracy"] == accuracy_score(labels, logits.argmax(1))
    squeezed = Evaluator()
    for row, label in zip(logits, labels, strict=True):
        squeezed.update(row, label)
    assert_same(squeezed.compute(), evaluate(labels, logits))


def test_one_logit_for_two_classes():
    labels, logits = classifier(count=2)
    margins = logits[:, 1:] - logits[:, :1]
    assert_same(fed(margins, labels.astype(np.float32)).compute(), evaluate(labels, logits.astype(float)))


def test_several_labels_as_flags_and_as_lists():
    flags, logits = tags()
    for truth in (flags, [np.flatnonzero(row) for row in flags]):
        evaluation = fed(logits, truth, size=2, has_ids=True, confidence=0.5).compute()
        assert evaluation.task == "multilabel"
        assert evaluation.metrics()["micro_f1"] == pytest.approx(f1_score(flags, logits > 0, average="micro"))


@pytest.mark.parametrize("has_ids", [True, False])
def test_label_maps_and_their_logits(has_ids):
    true, logits = maps()
    counts = true != 255
    expected = jaccard_score(true[counts], logits.argmax(1)[counts], average="macro")
    for said in (logits, logits.argmax(1), logits.argmax(1)[:, None]):
        evaluator = fed(said, true, size=2, has_ids=has_ids)
        assert evaluator.compute().metrics()["mIoU"] == pytest.approx(expected)
    assert len(pickle.dumps(evaluator)) < true.nbytes / 10
    mask, chance = true == 1, 1 / (1 + np.exp(-logits[:, 1:2]))
    assert fed(chance, mask).compute().metrics() == evaluate(mask, chance).metrics()


def test_a_tensor_that_is_used_again_changes_nothing():
    targets, outputs = dicts()
    evaluator = Evaluator()
    evaluator.update(outputs, targets)
    for each in outputs:
        each["boxes"][:] = each["scores"][:] = 0
    first = evaluator.compute()
    evaluator.reset()
    assert_same(first, from_files())
    with pytest.raises(InputError, match="no batch yet"):
        evaluator.compute()


@pytest.mark.parametrize("workers", [2, 5, 7])
@pytest.mark.parametrize("told", ["ids", "total"])
def test_what_a_distributed_sampler_repeats_counts_once(workers, told):
    labels, logits = classifier(61)
    cases = [(dicts(ids=False)[::-1], from_files()), ((logits, labels), evaluate(labels, logits))]
    for (outputs, targets), expected in cases:
        parts = [fed(outputs, targets, rows, has_ids=told == "ids") for rows in dealt(len(targets), workers)]
        own = pickle.loads(pickle.dumps(parts[1]))
        evaluation = own.merge(parts, total=len(targets) if told == "total" else None).compute()
        assert_same(evaluation, expected)
        assert evaluation.alerts == expected.alerts


def test_repeats_that_nothing_identifies_raise_an_alert():
    labels, logits = classifier()
    for workers, is_padded in ((7, True), (6, False)):
        first, *others = (fed(logits, labels, rows) for rows in dealt(60, workers))
        assert any("total" in alert for alert in first.merge(*others).compute().alerts) == is_padded


def test_merging_twice_or_with_an_idle_worker_adds_nothing():
    labels, logits = classifier()
    one, other = fed(logits, labels, range(20)), fed(logits, labels, range(20, 60))
    assert_same(one.merge(other, Evaluator()).merge(other).compute(), evaluate(labels, logits))
    assert len(other.compute().dataset.images) == 40


def test_a_forgotten_reset_and_a_shared_id_are_refused():
    labels, logits = classifier()
    evaluator = fed(logits, labels, has_ids=True)
    evaluator.update(logits + 1, labels, ids=range(60))
    with pytest.raises(InputError, match="reset"):
        evaluator.compute()
    targets, outputs = dicts()
    with pytest.raises(InputError, match='different targets have the id "0"'):
        fed(outputs, [each | {"image_id": 0} for each in targets]).compute()


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda e, labels, logits: e.update(labels, logits), "predictions first"),
        (lambda e, labels, logits: e.update(*dicts()), "predictions first"),
        (lambda e, labels, logits: e.update(logits[1:], labels), "for 59 images, and targets for 60"),
        (lambda e, labels, logits: e.update(logits[:, 1:], labels), "with 4 scores.*with 3 scores"),
        (lambda e, labels, logits: e.update(logits, labels, ids=range(60)), "without ids.*with ids"),
        (lambda e, labels, logits: e.update(logits, labels, ids=[1]), '"ids" has 1'),
        (lambda e, labels, logits: e.update("found.json", "truth.json"), "unieval.evaluate"),
        (lambda e, labels, logits: e.update({"loss": 1, "x": logits}, labels), "expected an array"),
        (lambda e, labels, logits: e.update(maps()[1][..., ::2], maps()[0]), "Resize"),
        (lambda e, labels, logits: e.update(dicts()[0][::-1], dicts()[0]), "pairs the target 1"),
        (lambda e, labels, logits: e.merge(3), "not a int"),
        (lambda e, labels, logits: e.merge(fed(logits, labels), total=61), "as 31 each"),
        (lambda e, labels, logits: e.merge(fed(logits, labels, classes=list("dcba"))), "different"),
        (lambda e, labels, logits: e.compute(clases=[]), "no option 'clases'"),
        (lambda e, labels, logits: Evaluator(clases=[]), "no option 'clases'"),
    ],
)
def test_a_slip_is_named_and_changes_nothing(slip, message):
    labels, logits = classifier()
    evaluator = fed(logits, labels, classes=list("abcd"))
    with pytest.raises(InputError, match=message):
        slip(evaluator, labels, logits)
    assert_same(evaluator.compute(), evaluate(labels, logits))
