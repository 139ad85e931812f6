from pathlib import PurePosixPath

import pytest

from unieval import store
from unieval.core.names import short_model_names, short_run_name


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ("pred_detr_r50_bbox pred_ssdlite_bbox", "detr_r50 ssdlite"),
        ("pred_detr_bbox pred_detr_segm", "detr_bbox detr_segm"),
        ("predictions", "predictions"),
        ("results_1 results_2", "results_1 results_2"),
        ("predator detr.results", "predator detr"),
        ("a_pred a_results", "a_pred a_results"),
        ("epoch_1 epoch_2", "epoch_1 epoch_2"),
        (
            "shelves_2026_sweep_resnet50_plain shelves_2026_sweep_resnet50_mixup",
            "sweep_resnet50_plain sweep_resnet50_mixup",
        ),
        (
            "a_very_long_experiment_checkpoint_number_1 a_very_long_experiment_checkpoint_number_2",
            "checkpoint_number_1 checkpoint_number_2",
        ),
    ],
)
def test_models_are_named_by_what_tells_them_apart(files, names):
    assert short_model_names(files.split()) == names.split()


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/sets/coco/instances_gt.json", "coco"),
        ("/sets/coco/annotations/instances_val2017.json", "val2017"),
        ("/sets/blood_cells/labels/test", "blood_cells"),
        ("/sets/night_labels.csv", "night"),
        ("/home/someone/data/labels/test", None),
        ("truth.json", None),
    ],
)
def test_a_run_is_named_by_the_nearest_name_that_says_something(path, name):
    assert short_run_name(PurePosixPath(path)) == name


def test_a_link_with_a_models_whole_file_name_still_finds_it(tmp_path):
    paths = [tmp_path / name for name in ("truth.json", "pred_a_bbox.json", "pred_b_bbox.json")]
    for path in paths:
        path.write_text("[]")
    run = store.run_in_place(paths[0], paths[1:])
    assert run.models == ("a", "b") and run.find_model("pred_b_bbox") == "b"
