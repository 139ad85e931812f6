"""Who sees and changes which run."""

import json

import pytest
from click.testing import CliRunner
from streamlit.testing.v1 import AppTest

from tests.store import files
from unieval import store
from unieval.cli import main
from unieval.core.errors import InputError
from unieval.core.progress import silent
from unieval.dashboard.sections.data import extras, saving, server_files
from unieval.dashboard.sections.data.questions import answers_of
from unieval.dashboard.sections.data.submission import Submission
from unieval.dashboard.server import hosting
from unieval.store.decisions import with_decisions

TRUTH, FOUND = Submission([("truth.json", files.truth())]), Submission([("found.json", files.predictions())])


class Visitor:
    """Calls functions inside a Streamlit session of its own."""

    def __init__(self):
        self.app = AppTest.from_string("import streamlit as st; st.session_state.job()", default_timeout=60)

    def __call__(self, function, *arguments):
        results = []

        def job():
            try:
                results.append(function(*arguments))
            except Exception as error:
                results.append(error)

        self.app.session_state.job = job
        self.app.run()
        if isinstance(results[0], Exception):
            raise results[0]
        return results[0]

    def upload(self, found=FOUND):
        return self(saving.create, "", TRUTH, [found], {}, {}, silent)


@pytest.fixture(autouse=True)
def no_command_line(monkeypatch):
    monkeypatch.setattr(hosting, "_offered", [])


def ids(runs):
    return [run.id for run in runs]


def test_only_the_uploader_sees_publishes_or_deletes_a_run():
    owner, other = Visitor(), Visitor()
    run = owner.upload()
    assert (ids(owner(hosting.own_runs)), other(hosting.own_runs)) == ([run.id], [])
    assert ids(other(hosting.listed_runs)) == ["groceries", "fashion", "grocery_maps", "grocery_labels"]
    assert other(hosting.find_run, run.id) == run
    with pytest.raises(InputError, match="Only the browser"):
        other(hosting.delete_own, run)
    with pytest.raises(InputError, match="Only the browser"):
        other(hosting.change_own, run, lambda now: now.renamed("mine"))
    copy = other(
        saving.reread, run, ["found"], answers_of(run, "found", store.Choices(box_format="xywh")), silent
    )
    assert (store.find(run.id), ids(other(hosting.own_runs))) == (run, [copy.id])


def test_a_visitor_takes_back_their_own_model_and_no_other():
    owner, guest, third = Visitor(), Visitor(), Visitor()
    run = guest(
        saving.add_models, owner.upload(), [Submission([("mine.json", files.predictions(1))])], {}, silent
    )
    theirs, mine = map(run.model_id, run.models)
    for visitor, model_id in ((guest, theirs), (third, mine)):
        with pytest.raises(InputError, match="Only the browser"):
            visitor(saving.remove_model, run, model_id)
    owner(hosting.change_own, run, lambda now: now.with_models_renamed({theirs: "mine", mine: "found"}))
    left = guest(saving.remove_model, run, mine)
    assert ([*map(left.model_id, left.models)], len(left.read("mine").predictions)) == ([theirs], 3)
    assert len(list((store.home() / "blobs").iterdir())) == 2


def decide(run, key, accepted):
    hosting.annotate(run, lambda now: with_decisions(now, {key: accepted}))


def test_decisions_are_shared_on_a_saved_run_and_private_on_a_sample():
    first, second = Visitor(), Visitor()
    for run, seen in ((first.upload(), {"a": True}), (first(hosting.find_run, "groceries"), {})):
        for key, accepted in (("a", True), ("b", False), ("b", None)):
            first(decide, run, key, accepted)
        assert first(hosting.find_run, run.id).decisions == {"a": True}
        assert second(hosting.find_run, run.id).decisions == seen


def test_a_command_line_run_keeps_its_decisions_but_is_served_only_while_given(tmp_path):
    truth, found = files.on_disk(tmp_path)
    visitor, run = Visitor(), store.run_in_place(truth, [found])
    hosting.offer(run)
    visitor(decide, run, "a", True)
    hosting._offered.clear()
    assert visitor(hosting.find_run, run.id) is None
    hosting.offer(store.run_in_place(truth, [found, found]))
    listed = visitor(hosting.listed_runs)[0]
    assert (listed.id, listed.decisions, len(listed.models)) == (run.id, {"a": True}, 2)


def test_read_only_refuses_every_change(monkeypatch):
    visitor = Visitor()
    run = visitor.upload()
    monkeypatch.setenv("UNIEVAL_READ_ONLY", "1")
    for change in (
        (saving.create, "", TRUTH, [FOUND], {}, {}, silent),
        (saving.add_models, run, [FOUND], {}, silent),
        (saving.reread, run, ["found"], {}, silent),
        (extras.add, run, {"images": Submission([("1.png", files.picture())])}, {}, silent),
        (decide, run, "a", True),
        (hosting.change_own, run, lambda now: now.renamed("x")),
        (hosting.delete_own, run),
        (saving.remove_model, run, run.model_id("found")),
        (saving.mend, run, FOUND, {}, silent),
    ):
        with pytest.raises(InputError, match="read-only"):
            visitor(*change)
    assert store.saved_runs() == [run]


def test_an_upload_is_parsed_once_and_a_bad_one_saves_nothing(monkeypatch):
    from unieval.dashboard.state import caches

    reads, read = [], store.Run.read
    monkeypatch.setattr(store.Run, "read", lambda *arguments: reads.append(1) or read(*arguments))
    visitor = Visitor()
    run = visitor.upload(Submission([("once.json", files.predictions(score=0.123))]))
    caches.loaded(store.find(run.id), "once")
    assert len(reads) == 1
    with pytest.raises(saving.Unreadable, match=r"cut\.json"):
        visitor(saving.add_models, run, [Submission([("cut.json", b"[{")]), FOUND], {}, silent)
    assert (store.saved_runs(), len(list((store.home() / "blobs").iterdir()))) == ([run], 2)


@pytest.mark.parametrize(
    ("names", "is_folder", "sizes"),
    [
        (["a.json", "b.csv", "a.json"], False, [1, 1, 1]),
        (["1.txt", "2.txt", "data.yaml"], False, [3]),
        (["a.json", "b.json", "data.yaml"], False, [2, 2]),
        (["a.json", "1.txt", "2.txt"], False, [1, 2]),
        ([f"{number}.json" for number in range(30)], False, [30]),
        (["a/1.txt", "a/2.txt", "b/1.txt"], True, [2, 1]),
    ],
)
def test_which_prediction_files_make_a_model(names, is_folder, sizes):
    submitted = Submission([(name, b"") for name in names], is_folder=is_folder)
    assert [len(model.uploads) for model in submitted.by_model(together=False)] == sizes
    assert len(submitted.by_model(together=True)) == 1


def test_files_that_lost_their_folders_do_not_replace_each_other():
    with store.Intake() as intake, pytest.raises(InputError, match="Two different files are named"):
        Submission([("1.jpg", b"cat"), ("1.jpg", b"dog")]).keep(intake, "truth")


def test_visitors_choose_only_under_the_roots(tmp_path, monkeypatch):
    root, closed = tmp_path / "open", tmp_path / "open-not"
    truth, _ = files.on_disk(root)
    secret, _ = files.on_disk(closed)
    monkeypatch.setenv("UNIEVAL_HOME", str(root / "home"))
    files.save()
    (root / "linked").mkdir()
    (root / "linked" / "secret.json").symlink_to(secret)
    (root / "out").symlink_to(closed)
    with pytest.raises(InputError):
        server_files.choose(str(truth))

    monkeypatch.setenv("UNIEVAL_ROOTS", str(root))
    assert server_files.suggestions() == ["open/", "open/found.json", "open/linked/", "open/truth.json"]
    assert (
        server_files.choose("open/truth.json")
        == server_files.choose(str(truth))
        == store.InPlace(str(truth), (str(root),))
    )
    outside = [str(secret), "open-not/truth.json", "open/../open-not", "open/out/truth.json", "open/linked"]
    for name in [*outside, "open", "open/home/runs", "", "open/absent", "open/\0"]:
        with pytest.raises(InputError):
            server_files.choose(name)


def test_the_runs_command_adds_lists_publishes_and_removes(tmp_path):
    def unieval(*arguments, code=0, typed=None):
        result = CliRunner().invoke(main, ["runs", *map(str, arguments)], input=typed)
        assert result.exit_code == code, result.output
        return result

    truth, found = files.on_disk(tmp_path)
    assert unieval().stdout == ""
    run_id = unieval("add", truth, found, "--name", "[bold]猫", "--iou", 0.7).stdout.strip()
    assert unieval("add-model", run_id, found).stdout == unieval("publish", run_id).stdout == ""
    truth.unlink()
    assert len(store.find(run_id).read("found (2)").objects) == 3
    assert unieval().stdout.splitlines()[1].split()[:2] == [run_id, "[bold]猫"]
    (listed,) = json.loads(unieval("list", "--json").stdout)
    assert (listed["models"], listed["published"]) == (["found", "found (2)"], True)

    assert "truth.json" in unieval("add", truth, found, code=2).stderr
    assert "iou" in unieval("add", found, found, "--iou", 7, code=2).stderr
    unieval("remove", "0" * 32, "--yes", code=2)
    unieval("remove", run_id, code=1, typed="n\n")
    assert ids(store.saved_runs()) == [run_id]
    unieval("remove", run_id, "--yes")
    assert (store.saved_runs(), list((store.home() / "blobs").iterdir())) == ([], [])


def test_serve_stops_on_bad_files_with_one_message(tmp_path):
    truth, _ = files.on_disk(tmp_path)
    result = CliRunner().invoke(main, ["serve", str(truth), str(tmp_path / "absent.json")])
    assert (result.exit_code, result.stdout) == (2, "")
    assert "absent.json" in result.stderr


def test_an_unexpected_error_shows_only_an_apology():
    page = AppTest.from_string(
        "from unieval.dashboard.server.launch import apologise; apologise(OSError('/secret'))"
    )
    (apology,) = page.run(timeout=60).error
    assert "Sorry" in apology.value and "secret" not in apology.value
