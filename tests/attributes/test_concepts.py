import os

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from unieval import InputError, evaluate
from unieval.core.progress import silent
from unieval.evaluation.attributes import subset_attributes
from unieval.imaging import semantic, survey

COLOURS = ("red", "green", "blue")
needs_extra = pytest.mark.skipif(
    not semantic.is_installed() and not os.environ.get("CI"), reason="the extra `semantic` is not installed"
)


@pytest.fixture
def colours(tmp_path, disk_cache):
    (folder := tmp_path / "images").mkdir()
    for colour in COLOURS:
        Image.new("RGB", (64, 48), colour).save(folder / f"{colour}.png")
    table = pd.DataFrame({"image": [f"{name}.png" for name in (*COLOURS, "absent")], "label": list("abab")})
    return evaluate(table, table.rename(columns={"label": "prediction"}), images=folder)


@pytest.mark.extras
@needs_extra
def test_the_real_model_finds_concepts_and_embeds_each_picture_once(colours, monkeypatch):
    described = colours.with_concepts("red", "blue")
    for colour in ("red", "blue"):
        assert described.where(**{colour: (0.9, None)}).pairs["image"].tolist() == [f"{colour}.png"]
    assert described.where(red=[None]).pairs["image"].tolist() == ["absent.png"]
    assert {"red", "blue"} <= set(subset_attributes(described.variables))

    crops = [Image.new("RGB", (64, 48), colour) for colour in (*COLOURS, "red")]
    first = survey._embed(colours.dataset, semantic.model_name(), silent), semantic.embed(crops, set())
    monkeypatch.setattr(semantic._Encoder, "pictures", None)
    again = survey._embed(colours.dataset, semantic.model_name(), silent), semantic.embed(crops, set())
    np.testing.assert_equal(again, first)
    assert np.linalg.norm(again[1], axis=1) == pytest.approx(1, abs=1e-5)
    assert again[1][:3] == pytest.approx(again[0][:3], abs=1e-5)


@needs_extra
@pytest.mark.extras
def test_the_grid_by_meaning_puts_real_things_of_a_kind_together(real_data):
    folder = real_data / "coco"
    sides = folder / "instances_gt.json", folder / "pred_detr_r50_bbox.json"
    found = evaluate(*sides, images=folder / "images").where(outcome="correct", size=(0.03, None))
    four = found.where(true_class=list(found.pairs["true_class"].value_counts().index[1:5]))  # not people

    def alike_neighbours(order):
        cells = four.grid(order=order, tiles=36, columns=6).cells
        kinds = cells.pivot(index="row", columns="column", values="true_class").to_numpy()
        return np.append(kinds[1:] == kinds[:-1], kinds[:, 1:] == kinds[:, :-1]).mean()

    assert alike_neighbours("meaning") > max(alike_neighbours("similarity"), 0.5)  # chance gives a quarter


@needs_extra
@pytest.mark.extras
def test_a_gpu_is_used_where_torch_has_one(monkeypatch):
    """Torch's device "meta" stands in. It computes nothing, but like a GPU refuses tensors from elsewhere."""
    import torch

    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda *given, **more: torch.device("meta"))
    encoder, fetched = semantic._Encoder(semantic.model_name()), []
    monkeypatch.setattr(
        torch.Tensor, "cpu", lambda self: fetched.append(self.device.type) or torch.ones(self.shape)
    )
    assert encoder.pictures([Image.new("RGB", (9, 9))] * 2).shape == (2, 768)
    assert fetched == ["meta"] and encoder.batch == semantic._GPU_BATCH


@pytest.mark.extras
@needs_extra
def test_a_folder_with_no_model_is_named(colours, tmp_path, monkeypatch):
    monkeypatch.setenv(semantic.MODEL_VARIABLE, str(tmp_path / "images"))
    described = colours.with_concepts("night")  # nothing is loaded yet
    with pytest.raises(InputError, match=f"images cannot be loaded.*{semantic.MODEL_VARIABLE}"):
        described.where(night=(0.5, None))


def test_without_the_extra_the_message_says_how_to_install_it(colours, monkeypatch):
    monkeypatch.setattr(semantic, "is_installed", lambda: False)
    with pytest.raises(InputError, match=r'pip install "\.\[semantic\]"'):
        colours.with_concepts("night", model="any").subsets()


def test_a_concept_gives_way_to_a_variable_of_its_name(colours):
    variables = colours.with_concepts("confidence", " a  dog ").variables
    assert variables["confidence"].subject == "prediction"
    assert (variables["auto_confidence"].subject, variables["a dog"].title) == ("image", "Looks like “a dog”")


def test_concepts_need_pictures():
    with pytest.raises(InputError, match="give the images"):
        evaluate(np.array([0, 1]), np.array([0, 1])).with_concepts("night")
