import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.store import files
from unieval import store
from unieval.core.errors import InputError
from unieval.store.decisions import with_decisions


def test_the_digest_follows_content_and_choices_but_not_names_or_decisions():
    run = files.save()
    digest = run.digest("a")
    assert files.save("another name").digest("a") == digest
    assert with_decisions(run.renamed("x"), {"k": True}).with_models_renamed({"a": "b"}).digest("b") == digest
    assert files.save(found=files.predictions(score=0.8)).digest("a") != digest
    assert run.with_choices("a", store.Choices(box_format="xyxy")).digest("a") != digest


def test_a_run_in_place_keeps_its_link_and_follows_its_files(tmp_path, monkeypatch):
    truth, found = files.on_disk(tmp_path)
    (tmp_path / "val").mkdir()
    run = store.run_in_place(truth, [found], {"images": tmp_path / "val", "iou": 0.7, "task": None})
    monkeypatch.chdir(tmp_path)
    assert store.run_in_place("truth.json", ["found.json"], {"images": "val", "iou": 0.7}) == run
    assert run.start == store.Start(iou=0.7)
    digests = [run.digest("found"), run.digest("found")]
    found.write_bytes(files.predictions(2))
    digests.append(run.digest("found"))
    (tmp_path / "val" / "1.png").write_bytes(files.picture())
    digests.append(run.digest("found"))
    assert digests[0] == digests[1]
    assert len(set(digests)) == 3
    assert len(run.read("found").predictions) == 2


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["a.json", "b.json"], ("a", "b")),
        (["small/val/predictions.json", "large/val/predictions.json"], ("small", "large")),
        (["a.json", "a.json"], ("a", "a (2)")),
        ([], ("truth",)),
    ],
)
def test_models_are_named_apart(paths, names):
    assert store.run_in_place("truth.json", paths).models == names


@given(st.lists(st.sampled_from(["a", "a (2)", " a ", "a\n", "猫", "x" * 300]), max_size=8))
def test_adding_a_model_never_replaces_one(names):
    run = store.run_in_place("truth.json", ["a.json"])
    for name in names:
        run = run.with_model(name, store.Model(None))
    assert len(run.models) == len(names) + 1


def test_a_run_keeps_a_name_and_a_model():
    run = store.run_in_place("truth.json", ["a.json"])
    with pytest.raises(InputError, match="empty"):
        run.renamed(" \n")
    with pytest.raises(InputError, match="at least one model"):
        run.without_model("a")


def test_a_model_keeps_its_id_through_any_renaming():
    run = files.save().with_model("b", store.Model(None))
    first, second = map(run.model_id, run.models)
    swapped = run.with_models_renamed({first: "b", second: "a"}).with_model("c", store.Model(None))
    assert [swapped.find_model(each) for each in (first, second, "c", "d", None)] == [
        "b",
        "a",
        "c",
        None,
        None,
    ]
    assert swapped.without_model(first).models == ("a", "c")
    assert run.without_model(second).with_model("b", store.Model(None)).find_model(second) is None
