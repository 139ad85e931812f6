"""The real objects of torch, transformers, datasets and supervision."""

import gc
import subprocess
import sys
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from tests.memory.stand_ins import (
    HEIGHT,
    WIDTH,
    assert_same,
    by_image,
    classes,
    classifier,
    dicts,
    files,
    from_files,
    poses,
)
from tests.memory.test_evaluator import maps
from tests.memory.test_images import pixels, shown
from unieval import Evaluator, InputError, evaluate

pytestmark = pytest.mark.extras


def library(name):
    return pytest.fixture(scope="module", name=name)(lambda: pytest.importorskip(name))


_torch, _transformers, _datasets, _supervision = map(
    library, ("torch", "transformers", "datasets", "supervision")
)


def test_no_library_is_imported():
    script = (
        "import sys, unieval; e = unieval.Evaluator(); box = {'boxes': [[1, 1, 9, 9]], 'labels': [1]};"
        "e.update([box | {'scores': [0.5]}], [box]); e.compute();"
        "print({'torch', 'transformers', 'datasets', 'supervision', 'streamlit'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize("precision", ["float32", "float16", "bfloat16", "float8_e4m3fn"])
def test_logits_with_a_gradient_in_any_precision(torch, precision):
    labels, logits = classifier()
    tensor = torch.tensor(logits, requires_grad=True).to(getattr(torch, precision))
    expected = evaluate(labels, tensor.detach().float().numpy())
    assert_same(evaluate(torch.tensor(labels), tensor), expected)
    assert_same(evaluate(list(torch.tensor(labels)), list(tensor)), expected)
    assert_same(evaluate(labels, {"logits": tensor}, embeddings=tensor), expected)


def test_a_tensor_on_another_device_is_fetched(torch):
    class Remote(torch.Tensor):
        def numpy(self, **options):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")

        def cpu(self):
            return self.as_subclass(torch.Tensor)

    labels, logits = classifier()
    assert_same(evaluate(labels, torch.tensor(logits).as_subclass(Remote)), evaluate(labels, logits))
    with pytest.raises(InputError, match="gives no numbers"):
        evaluate(labels, torch.tensor(logits).to("meta"))


def test_an_evaluator_holds_no_tensor(torch):
    def as_tensors(side):
        return [{key: torch.tensor(value) for key, value in each.items()} for each in side]

    targets, outputs = map(as_tensors, dicts(masks=True))
    for each in outputs:
        each["scores"] = each["scores"].requires_grad_().bfloat16()
        each["masks"] = each["masks"][:, None].half()
    evaluator = Evaluator()
    evaluator.update(outputs, targets)
    held = [weakref.ref(value) for each in (*targets, *outputs) for value in each.values()]
    del targets, outputs, each
    gc.collect()
    assert not any(reference() is not None for reference in held)
    assert_same(evaluator.compute(), from_files("segmentation"))


def test_label_maps_as_tensors(torch):
    true, logits = maps()
    evaluator, expected = Evaluator(), evaluate(true, logits.argmax(1)).metrics()
    evaluator.update(torch.tensor(logits, requires_grad=True), torch.tensor(true))
    assert evaluator.compute().metrics() == expected
    assert evaluate(torch.tensor(true), torch.tensor(logits).argmax(1)).metrics() == expected


def test_torchs_own_distributed_sampler(torch):
    labels, logits = classifier(61)
    data = torch.utils.data.TensorDataset(torch.tensor(logits), torch.tensor(labels))
    workers = [Evaluator() for _ in range(4)]
    for rank, evaluator in enumerate(workers):
        sampler = torch.utils.data.DistributedSampler(data, 4, rank, shuffle=True)
        for batch in torch.utils.data.DataLoader(data, 5, sampler=sampler):
            evaluator.update(*batch)
    assert_same(Evaluator().merge(workers, total=61).compute(), evaluate(labels, logits))


def test_a_processors_labels_and_results(torch, transformers):
    processor = transformers.DetrImageProcessorPil(size={"height": 180, "width": 240})
    objects = [[each | {"iscrowd": 0} for each in own] for own in by_image(files()[0]["annotations"])]
    annotations = [{"image_id": at + 1, "annotations": own} for at, own in enumerate(objects)]
    pictures = [Image.new("RGB", (WIDTH, HEIGHT))] * 24
    labels = processor(images=pictures, annotations=annotations, return_tensors="pt")["labels"]
    random = torch.Generator().manual_seed(0)
    logits, boxes = torch.randn(24, 30, 17, generator=random), torch.rand(24, 30, 4, generator=random)
    for at, own in enumerate(labels):
        count = len(own["boxes"])
        boxes[at, :count] = own["boxes"] * (1 + torch.randn(count, 4, generator=random) / 30)
        logits[at, range(count), own["class_labels"]] += 3
    raw = SimpleNamespace(logits=logits.requires_grad_(), pred_boxes=boxes)
    outputs = processor.post_process_object_detection(raw, 0, [(HEIGHT, WIDTH)] * 24)
    results = [
        {"image_id": at + 1, "category_id": label, "bbox": [x, y, right - x, bottom - y], "score": score}
        for at, own in enumerate(outputs)
        for score, label, (x, y, right, bottom) in zip(
            *(values.tolist() for values in own.values()), strict=True
        )
    ]
    truth = files()[0] | {"annotations": [each for own in objects for each in own]}
    assert_same(evaluate(labels, outputs, classes=classes()), evaluate(truth, results))


@pytest.mark.parametrize("are_binary", [True, False])
def test_instance_segmentation_results(torch, transformers, are_binary):
    masks = torch.zeros(3, 384, 384, dtype=bool)
    for at, mask in enumerate(masks):
        mask[100 * at : 100 * at + 60, 20:200] = True
    raw = SimpleNamespace(
        class_queries_logits=9 * torch.eye(3, 4)[None], masks_queries_logits=masks[None] * 20.0 - 10
    )
    outputs = transformers.Mask2FormerImageProcessorPil().post_process_instance_segmentation(
        raw, target_sizes=[(384, 384)], return_binary_maps=are_binary
    )
    evaluation = evaluate([{"masks": masks, "labels": torch.tensor([0, 1, 1])}], outputs, confidence=0.5)
    assert sorted(evaluation.pairs["outcome"]) == ["classification", "correct", "correct"]
    assert set(evaluation.pairs["iou"]) == {1}


@pytest.mark.parametrize("is_list_of_dicts", [True, False])
def test_a_data_set_of_objects(datasets, is_list_of_dicts):
    names = list(classes().values())[::-1]  # not in the alphabet's order, and from 0
    fields = {
        "bbox": datasets.List(datasets.Value("float32")),
        "category": datasets.ClassLabel(names=names),
        "area": datasets.Value("int64"),
        "iscrowd": datasets.Value("int64"),
    }
    rows = []
    for image, own in zip(files()[0]["images"], by_image(files()[0]["annotations"]), strict=True):
        own = [{key: (each | {"category": 15 - each["category_id"]})[key] for key in fields} for each in own]
        objects = own if is_list_of_dicts else {key: [each[key] for each in own] for key in fields}
        picture = Image.fromarray(pixels(image["id"]))
        rows.append({"image": picture, "image_id": image["id"], "scene": image["scene"], "objects": objects})
    features = {
        "image": datasets.Image(),
        "image_id": datasets.Value("int64"),
        "scene": datasets.Value("string"),
    }
    features["objects"] = datasets.List(fields) if is_list_of_dicts else datasets.Sequence(fields)
    data = datasets.Dataset.from_list(rows, datasets.Features(features)).with_transform(lambda batch: 1 / 0)
    outputs = [each | {"labels": 15 - each["labels"]} for each in dicts()[1]]
    evaluation = evaluate(data, outputs)
    assert_same(evaluation.where(scene="dark"), from_files().where(scene="dark"))
    assert evaluation.classes()["AP"].to_dict() == pytest.approx(
        from_files().classes()["AP"].to_dict(), nan_ok=True
    )
    assert shown(evaluation) == {str(id): id for id in range(1, 25)}


def test_data_sets_of_labels_and_of_maps(datasets):
    labels, logits = classifier()
    pictures = [Image.fromarray(pixels(at)) for at in range(60)]
    data = datasets.Dataset.from_dict({"img": pictures, "label": labels})
    evaluation = evaluate(data.cast_column("label", datasets.ClassLabel(names=list("dcba"))), logits)
    assert_same(evaluation, evaluate(labels, logits))
    assert evaluation.dataset.classes.names == tuple("dcba")
    assert list(shown(evaluation).values()) == list(range(60))
    with pytest.raises(InputError, match="streamed"):
        evaluate(data.to_iterable_dataset(), logits)
    true, said = maps()[0], maps()[1].argmax(1)
    drawn = [Image.fromarray(each.astype(np.uint8)) for each in true]
    data = datasets.Dataset.from_dict({"pixel_values": pictures[:9], "label": drawn})
    assert evaluate(data, said).metrics() == evaluate(true, said).metrics()


def detections(supervision, side):
    return [
        supervision.Detections(
            each["boxes"],
            mask=each.get("masks"),
            confidence=each.get("scores"),
            class_id=each["labels"] - 1,
            data={"class_name": np.array([classes()[label] for label in each["labels"]])}
            | {key: each[key] for key in ("area", "iscrowd") if key in each},
        )
        if len(each["boxes"])
        else supervision.Detections.empty()
        for each in side
    ]


@pytest.mark.parametrize("task", ["detection", "segmentation"])
def test_supervisions_detections(supervision, task):
    targets, outputs = (detections(supervision, side) for side in dicts(masks=task == "segmentation"))
    assert_same(evaluate(targets, outputs), from_files(task))
    assert_same(evaluate(files()[0], outputs, match_images_by="order"), from_files(task))
    paths = [f"val/{image['file_name']}" for image in files()[0]["images"]]
    data = supervision.DetectionDataset(
        list(classes().values()), paths, dict(zip(paths, targets, strict=True))
    )
    assert_same(evaluate(data, outputs), from_files(task))


def test_supervisions_keypoints_and_classifications(supervision):
    expected, targets, outputs = poses()
    found = [
        supervision.KeyPoints(each["keypoints"][..., :2], each["labels"], detection_confidence=each["scores"])
        for each in outputs
    ]
    assert evaluate(targets, found).metrics()["AP"] == expected.metrics()["AP"]
    labels, logits = classifier()
    found = [supervision.Classifications(np.arange(4), row) for row in logits]
    assert_same(evaluate(labels, found), evaluate(labels, logits))
