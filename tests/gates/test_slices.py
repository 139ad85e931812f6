import json
import shlex

import numpy as np
import pytest
from click.testing import CliRunner

import unieval
from tests.comparison.worlds import classifiers, detectors
from tests.dashboard.visitor import Visitor
from tests.dashboard.walk import Walk
from unieval import store
from unieval.cli import main
from unieval.core.conditions import OBJECTS, Condition, one_of
from unieval.core.gates import parse_gates
from unieval.core.threshold import Threshold
from unieval.dashboard import state
from unieval.dashboard.sections.slices import saving
from unieval.dashboard.sections.slices.pair import GatesOptions
from unieval.dashboard.server import hosting
from unieval.dashboard.state import session
from unieval.readers import Files

DARK, SMALL = one_of("scene", "dark"), Condition("size", high=0.01)


def test_the_table_has_the_counted_values(old):
    table = old.slices({"night": {"scene": "dark"}, "sure": {"confidence": {"min": 0.9}}})
    assert table.index.tolist() == ["Everything", "night", "sure"]
    objects = old.pairs.query("leading and scene == 'dark'")
    night = table.loc["night"]
    assert (night["objects"], night["recall"]) == (len(objects), (objects["outcome"] == "correct").mean())
    assert night["AP_low"] < night["AP"] == old.where(scene="dark").metrics()["AP"] < night["AP_high"]
    assert table.loc["sure"][["objects", "recall", "recall_low"]].isna().all()
    with pytest.raises(unieval.InputError, match=r"Slice “day”.*no value"):
        old.slices({"day": {"scene": "sunny"}})


@pytest.mark.parametrize(
    ("world", "metrics"),
    [(detectors, ["recall", "precision", "AP50"]), (classifiers, ["accuracy", "log_loss"])],
)
def test_intervals_hold_the_true_value(world, metrics):
    true = next(world(999, 40_000)).metrics()
    rows = [next(world(seed, 80)).slices({}).loc["Everything"] for seed in range(100)]
    for name in metrics:
        assert np.mean([row[f"{name}_low"] <= true[name] <= row[f"{name}_high"] for row in rows]) >= 0.9


def test_a_perfect_score_on_few_images_is_not_certain():
    labels = ["a", "b"] * 5
    perfect = unieval.evaluate(np.array(labels), np.array(labels))
    table = perfect.slices({"few": {"image": list(perfect.dataset.images.names[:3])}})
    assert table["accuracy_low"]["Everything"] == pytest.approx(0.7225, abs=1e-4)  # Wilson's, for 10 of 10
    assert np.isnan(table["accuracy_low"]["few"])


def saved_run(samples):
    with store.Intake() as intake:
        truth, model = (
            intake.keep(Files(name, {name: (samples / "groceries" / name).read_bytes()}))
            for name in ("truth.json", "baseline.json")
        )
        models = {"baseline": store.Model(model)}
        return store.add(
            store.Run(id=store.new_id(), name="mine", kind="saved", truth=truth, by_model=models)
        ).id


def save(visitor, name, key="save-slice"):
    """As the form does, for what is selected."""
    visitor.app.session_state[key] = True
    visitor.do()
    visitor.app.text_input(key=f"{key}-name").set_value(name)
    next(each for each in visitor.app.button if each.label == "Save").click()
    visitor.app.session_state[key] = True
    visitor.do()


def test_a_saved_slice_is_there_for_the_next_visitor_and_can_be_removed(monkeypatch, samples, old):
    run = saved_run(samples)
    save(
        Visitor(monkeypatch, "grid", run=run, filters=(DARK,), selection=(SMALL, OBJECTS)),
        "small <b>at night",
    )
    assert store.find(run).slices == {"small <b>at night": (DARK, SMALL)}

    visitor = Visitor(monkeypatch, "slices", run=run)
    (row,) = visitor.find("slices", ".//tr[.//b='small <b>at night']")
    assert f"{old.where(DARK, SMALL).metrics()['precision']:.1%}" in row.text_content()
    visitor.click("slices", row.xpath(".//*[@class='remove']")[0])
    assert store.find(run).slices == {}


def test_a_taken_or_empty_name_changes_nothing(monkeypatch, samples):
    run = saved_run(samples)
    visitor = Visitor(monkeypatch, "slices", run=run)
    for name, condition, said in (("night", DARK, ""), ("night", SMALL, "already"), (" ", SMALL, "empty")):
        visitor.do(
            lambda name=name, condition=condition: saving.add(session.current_run(), {name: (condition,)})
        )
        assert said in "".join(each.value for each in visitor.app.text)
        assert store.find(run).slices == {"night": (DARK,)}


def test_a_samples_slices_are_one_visitors_and_a_read_only_server_takes_none(monkeypatch):
    first = Visitor(monkeypatch, "slices", run="groceries", filters=(DARK,))
    save(first, "night")
    assert first.find("slices", ".//b/text()")[1:] == ["night"]
    second = Visitor(monkeypatch, "slices", run="groceries")
    monkeypatch.setenv("UNIEVAL_READ_ONLY", "1")
    second.do(lambda: saving.add(session.current_run(), {"night": (DARK,)}))
    assert second.find("slices", ".//b/text()") == ["Everything"]


def test_a_commands_run_keeps_its_slices(monkeypatch, groceries):
    run = store.run_in_place(groceries[0], groceries[1:2])
    monkeypatch.setattr(hosting, "_offered", [run])
    save(Visitor(monkeypatch, "slices", run=run.id, filters=(DARK,)), "night")
    assert Visitor(monkeypatch, "slices", run=run.id).find("slices", ".//b/text()")[1:] == ["night"]


def test_the_draft_passes_for_its_model_and_the_page_checks_as_the_library_does(monkeypatch, old, new):
    visitor = Visitor(monkeypatch, "slices", run="groceries", model="augmented")
    visitor.do(lambda: saving.add(session.current_run(), {"night": (DARK,), "small": (SMALL,)}))
    draft = visitor.app.text_area[0].value
    gates = parse_gates(draft, "gates.toml")
    assert gates.slices == {"night": (DARK,), "small": (SMALL,)} and len(gates.gates) == 6
    assert unieval.check(new, gates) and "Passed 6 checks" in visitor.text("gate-results")

    visitor.app.text_area[0].set_value(draft + "max_drop = 0.01\n")
    visitor.do(
        lambda: (state.update(model="baseline"), state.set_options(GatesOptions, baseline="augmented"))
    )
    expected = unieval.check(old, parse_gates(draft + "max_drop = 0.01\n", ""), baseline=new)
    assert not expected and expected.headline in visitor.text("gate-results")
    visitor.app.text_area[0].set_value("[[gate")
    visitor.do()
    assert any("not valid TOML" in each.value for each in visitor.app.text)


@pytest.mark.parametrize("view", [{}, {"filters": (one_of("class", "lemon", "orange"),), "confidence": 0.3}])
def test_each_count_opens_its_pairs_for_its_model(monkeypatch, view):
    visitor = Visitor(monkeypatch, "slices", run="groceries", **view)
    slices = {
        "night": (DARK,),
        "small": (SMALL,),
        "missed": (one_of("outcome", "missed"),),
        "odd": (one_of("x", 1),),
    }
    visitor.do(lambda: saving.add(session.current_run(), slices))
    assert "Does not apply" in visitor.text("slices")
    assert Walk(monkeypatch, visitor, np.random.default_rng(0)).everywhere(["slices"])["slices"] == 20


def test_of_many_models_the_table_starts_with_a_few(monkeypatch, groceries):
    run = store.run_in_place(groceries[0], [groceries[1]] * 6)
    monkeypatch.setattr(hosting, "_offered", [run])
    visitor = Visitor(monkeypatch, "slices", run=run.id)
    assert visitor.find("slices", ".//*[@class='words']/text()") == [run.models[0], *run.models[-3:]]
    visitor.app.multiselect(key="slice-models").set_value([run.models[1]])
    visitor.do()
    assert visitor.find("slices", ".//*[@class='words']/text()") == list(run.models[:2])


def press(visitor, label):
    next(each for each in visitor.app.button if each.label == label).click()
    visitor.do()


def test_the_gates_go_on_with_the_pair_that_was_compared(monkeypatch, old, new):
    visitor = Visitor(monkeypatch, "compare", run="groceries")
    for name, model, baseline in (("augmented", new, old), ("baseline", old, new)):
        visitor.open("slices")
        draft = visitor.app.text_area[0].value
        assert draft.startswith(f'# Floors from "{name}"') and any(
            "--baseline" in each.value for each in visitor.app.code
        )
        expected = unieval.check(model, parse_gates(draft, ""), baseline=baseline)
        assert expected.passed == (model is new) and expected.headline in visitor.text("gate-results")
        visitor.open("compare")
        press(visitor, "Swap")


@pytest.mark.parametrize("threshold", [Threshold(0.9), Threshold(None, (("banana", 0.95), ("lemon", 0.9)))])
def test_the_draft_carries_its_threshold_and_an_option_wins(
    monkeypatch, groceries, old, new, tmp_path, threshold
):
    visitor = Visitor(monkeypatch, "slices", run="groceries", model="augmented")
    visitor.do(
        lambda: (session.current().use(threshold), state.set_options(GatesOptions, baseline="baseline"))
    )
    (file := tmp_path / "gates.toml").write_text(visitor.app.text_area[0].value, "utf-8")
    gates, shipped = parse_gates(file.read_text("utf-8"), ""), new.at(confidence=threshold)
    assert (gates.threshold, gates.baseline_threshold) == (shipped.threshold, old.threshold)
    command = ["check", groceries[0], groceries[2], "--gates", str(file), "--json"]
    for options, model in (([], shipped), (["--confidence", "0.1"], new.at(confidence=0.1))):
        results = json.loads(CliRunner().invoke(main, command + options).stdout)["results"]
        assert [each["value"] for each in results] == [model.metrics()[each.metric] for each in gates.gates]
    assert unieval.check(new, file)


@pytest.mark.parametrize(
    "start", ["# mine\n[slices]\n", "# mine\n", "slices = { big = { size = { min = 0.1 } } }\n"]
)
def test_a_slice_saved_after_an_edit_is_offered_and_the_edit_stays(monkeypatch, start):
    visitor = Visitor(monkeypatch, "slices", run="groceries")
    visitor.app.text_area[0].set_value(start + '[[gate]]\nmetric = "recall"\nmin = 0.123')
    visitor.do()
    visitor.do(lambda: saving.add(session.current_run(), {"night": (DARK,)}))
    assert any("lacks 1 saved slice" in each.value for each in visitor.app.text)
    press(visitor, "Add to the file")
    text = visitor.app.text_area[0].value
    gates = parse_gates(text, "")
    assert gates.slices["night"] == (DARK,) and [each.slice for each in gates.gates] == [
        None,
        "night",
        "night",
    ]
    assert gates.gates[0].min == 0.123 and ("# mine" in text or "big" in gates.slices)
    assert not any("lacks" in each.value for each in visitor.app.text)


def test_a_subset_that_got_worse_can_be_saved(monkeypatch):
    run = {"run": "groceries", "model": "augmented", "options": {"compare": {"section": "subsets"}}}
    visitor = Visitor(monkeypatch, "compare", **run)
    row = visitor.find("subsets-worse", ".//tr[@data-event]")[0]
    visitor.click("subsets-worse", row)
    save(visitor, "worse", key="save-change")
    visitor.open("slices")
    assert visitor.find("slices", ".//tr[.//b='worse']/td[3]")[0].text_content() == row[1].text_content()


def test_the_pages_command_passes_the_gates_that_the_page_passes(monkeypatch, samples, tmp_path):
    folder = samples / "groceries"
    paths = {"TRUTH": "truth.json", "PREDICTIONS": "baseline.json", "IMAGES": "images.zip"}
    paths = {word: folder / name for word, name in paths.items()} | {"gates.toml": tmp_path / "gates.toml"}
    options = {"images": paths["IMAGES"], "max_predictions": 3, "task": "detection", "iou": 0.6}
    run = store.run_in_place(paths["TRUTH"], [paths["PREDICTIONS"]], options)
    monkeypatch.setattr(hosting, "_offered", [run])
    visitor = Visitor(monkeypatch, "slices", run=run.id)
    visitor.do(lambda: saving.add(session.current_run(), {"dim": (Condition("brightness", high=0.35),)}))
    assert "Passed 4 checks" in visitor.text("gate-results")
    paths["gates.toml"].write_text(visitor.app.text_area[0].value)
    (command,) = (each.value for each in visitor.app.code if each.value.startswith("unieval check"))
    assert "--max-predictions 3" in command and "--iou 0.6" in command
    result = CliRunner().invoke(main, [str(paths.get(word, word)) for word in shlex.split(command)[1:]])
    assert result.exit_code == 0 and "Passed 4 checks" in result.stdout
