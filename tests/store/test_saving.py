import errno
import hashlib
import itertools
import json
import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.store import files
from unieval import store
from unieval.readers import Files
from unieval.store.decisions import with_decisions

ROOT = Path(__file__).parents[2]


def blobs():
    return {path.name: path.read_bytes() for path in (store.home() / "blobs").iterdir()}


def assert_whole():
    """Every manifest opens, and every file that it names is there, unchanged."""
    for run in store.saved_runs(report=pytest.fail):
        for source in run.sources():
            for name in source.blobs.values():
                assert hashlib.sha256(blobs()[name]).hexdigest() == name


def test_a_saved_run_comes_back_and_reads():
    run = files.save()
    assert store.find(run.id) == run
    dataset = store.find(run.id).read("a")
    assert (dataset.classes.names, len(dataset.objects), len(dataset.predictions)) == (("cat", "dog"), 3, 3)


def test_originals_are_stored_once_and_outlive_all_but_their_last_run():
    first, second = files.save(), files.save(found=files.predictions(2))
    assert sorted(blobs().values()) == sorted([files.truth(), files.predictions(), files.predictions(2)])
    assert store.remove(first.id)
    assert sorted(blobs().values()) == sorted([files.truth(), files.predictions(2)])
    assert len(store.find(second.id).read("a").predictions) == 2
    store.remove(second.id)
    assert blobs() == {}


def test_deleting_a_run_spares_the_files_of_one_being_saved():
    first = files.save()
    with store.Intake() as intake:
        second = files.draft(intake)
        store.remove(first.id)
        store.add(second)
    assert len(store.find(second.id).read("a").objects) == 3


def test_an_abandoned_upload_leaves_nothing():
    with pytest.raises(KeyError), store.Intake() as intake:
        files.draft(intake)
        raise KeyError
    assert blobs() == {}
    assert list((store.home() / "incoming").iterdir()) == []


def test_a_folder_of_many_files_is_one_blob_whatever_their_order():
    entries = {f"val/{i}.png": files.picture() for i in range(1, 60)}
    with store.Intake() as intake:
        images = intake.keep(Files("val", entries))
        assert intake.keep(Files("val", dict(reversed(entries.items())))) == images
        run = store.add(files.draft(intake, extras={"images": images}))
    assert len(images.blobs) == 1
    assert run.read("a").pictures.read(1) == files.picture()


def test_removing_a_model_frees_its_file():
    run = files.save()
    with store.Intake() as intake:
        model = store.Model(intake.keep(Files("b.json", {"b.json": files.predictions(1)})))
        assert store.update(run.id, lambda now: now.with_model("a", model)).models == ("a", "a (2)")
    store.update(run.id, lambda now: now.without_model("a"))
    assert sorted(blobs().values()) == sorted([files.truth(), files.predictions(1)])


def test_threads_and_processes_at_once_lose_no_decision():
    run = files.save()
    script = f"""
import sys
from unieval import store
from unieval.store.decisions import with_decisions
for i in range(15):
    store.update({run.id!r}, lambda now: with_decisions(now, {{f"{{sys.argv[1]}}{{i}}": False}}))
"""
    others = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "ab"]

    def decide(i):
        store.update(run.id, lambda now: with_decisions(now, {str(i): True}))

    decided = 0
    with ThreadPoolExecutor(4) as pool:
        while decided == 0 or any(other.poll() is None for other in others):
            list(pool.map(decide, range(decided, decided + 8)))
            decided += 8
    expected = {str(i): True for i in range(decided)} | {f"{n}{i}": False for n in "ab" for i in range(15)}
    assert store.find(run.id).decisions == expected


def test_a_change_does_not_bring_back_a_deleted_run():
    run = files.save()
    store.remove(run.id)
    with pytest.raises(store.StoreError, match="deleted"):
        store.update(run.id, lambda now: with_decisions(now, {"x": True}))
    assert store.saved_runs() == []


# Forks a writer for each step, and kills it just before that step's call to the disk.
KILLED_WRITER = """
import itertools, os, shutil, signal, sys
from tests.store import files
from unieval import store
from unieval.store.decisions import with_decisions

first_home, kept, doomed = store.home(), sys.argv[1], sys.argv[2]
for step in itertools.count():
    os.environ["UNIEVAL_HOME"] = str(shutil.copytree(first_home, f"{first_home}-{step}"))
    if os.fork() == 0:
        calls = itertools.count()
        def fatal(call):
            def wrapped(*args, **keywords):
                if next(calls) == step:
                    os.kill(os.getpid(), signal.SIGKILL)
                return call(*args, **keywords)
            return wrapped
        os.fsync, os.replace, os.unlink, os.rmdir = map(fatal, (os.fsync, os.replace, os.unlink, os.rmdir))
        files.save("new", files.predictions(1))
        store.update(kept, lambda now: with_decisions(now, {"late": False}))
        store.remove(doomed)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.wait()[1])
    print(status, store.home())
    if status >= 0:
        break
"""


def test_a_kill_at_any_step_loses_nothing(monkeypatch):
    kept, doomed = files.save(decisions={"early": True}), files.save("doomed", files.predictions(2))
    command = [sys.executable, "-uc", KILLED_WRITER, kept.id, doomed.id]
    ends = [line.split(" ", 1) for line in subprocess.check_output(command, cwd=ROOT, text=True).splitlines()]
    assert len(ends) > 15
    assert [int(status) for status, _ in ends] == [-signal.SIGKILL] * (len(ends) - 1) + [0]
    for _, home in ends:
        monkeypatch.setenv("UNIEVAL_HOME", home)
        assert_whole()
        assert store.find(kept.id).decisions in ({"early": True}, {"early": True, "late": False})
        files.save("after")
        named = {b for run in store.saved_runs() for source in run.sources() for b in source.blobs.values()}
        assert set(blobs()) == named
        assert list((store.home() / "incoming").iterdir()) == []


def test_a_full_disk_at_any_write_is_a_message_and_loses_nothing(monkeypatch):
    kept = files.save(decisions={"early": True})
    real = os.fsync
    for step in itertools.count():
        calls = itertools.count()

        def fsync(descriptor, calls=calls, step=step):
            if next(calls) >= step:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            real(descriptor)

        monkeypatch.setattr(os, "fsync", fsync)
        try:
            files.save("new", files.predictions(1))
            store.update(kept.id, lambda now: with_decisions(now, {"late": True}))
            break
        except store.StoreError as error:
            assert "No space left" in str(error)
            assert str(store.home()) not in str(error)
        assert_whole()
        assert store.find(kept.id).decisions["early"]
    assert step >= 6


def test_a_write_cut_short_by_the_system_keeps_the_old_manifest():
    resource = pytest.importorskip("resource")
    run = files.save(decisions={"early": True})
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
    try:
        with pytest.raises(store.StoreError):
            store.update(run.id, lambda now: with_decisions(now, {"late": True}))
        with pytest.raises(store.StoreError):
            files.save("new", files.predictions(2))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert store.saved_runs() == [run]
    assert len(blobs()) == 2


def test_past_the_quota_it_refuses_and_deletes_nothing(monkeypatch):
    run = files.save()
    before = blobs()
    monkeypatch.setenv("UNIEVAL_QUOTA_GB", str((sum(map(len, before.values())) + 10) / 1e9))
    with pytest.raises(store.StoreError, match=r"no room.*Nothing was deleted"):
        files.save("more", files.predictions(2))
    assert (store.saved_runs(), blobs()) == ([run], before)
    # The same files again, and decisions, take no room.
    files.save("again")
    assert store.update(run.id, lambda now: with_decisions(now, {"x": True})).decisions == {"x": True}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: json.dumps({"format": 3, "files": json.loads(text)}), "newer unieval, in format 3"),
        (lambda text: text[:-20], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "\0" * len(text), "damaged"),
        (lambda text: text[:100], "damaged"),
        (lambda text: text.replace("by_model", "by_modem"), "damaged"),
    ],
)
def test_a_newer_or_damaged_manifest_is_refused_by_name_and_keeps_its_files(spoil, cause):
    spoilt, other = files.save(found=files.predictions(1)), files.save()
    path = store.home() / "runs" / f"{spoilt.id}.json"
    path.write_text(text := spoil(good := path.read_text()))
    with pytest.raises(store.StoreError, match=f"{spoilt.id}.json.*{cause}"):
        store.update(spoilt.id, lambda now: now.renamed("x"))
    assert store.saved_runs() == [other]
    store.remove(other.id)
    store.remove(files.save("next", files.predictions(2)).id)
    assert path.read_text() == text
    path.write_text(good)
    assert len(store.find(spoilt.id).read("a").predictions) == 1
    store.remove(files.save().id)
    assert sorted(blobs().values()) == sorted([files.truth(), files.predictions(1)])


def test_a_wrong_digit_in_a_manifest_does_not_cost_the_file_that_it_meant():
    run = files.save()
    path, blob = store.home() / "runs" / f"{run.id}.json", run.truth.blobs["truth.json"]
    path.write_text(path.read_text().replace(blob, blob[::-1]))
    with store.Intake():
        pass
    assert blobs()[blob] == files.truth()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_bytes(files.predictions(score=0.1)),
        lambda path: path.write_bytes(bytes(path.stat().st_size)),
        lambda path: path.write_bytes(b""),
        Path.unlink,
    ],
)
def test_a_damaged_file_is_named_and_mended_by_adding_it_again(spoil):
    run = files.save()
    digest = run.digest("a")
    spoil(store.home() / "blobs" / hashlib.sha256(files.predictions()).hexdigest())
    assert run.digest("a") != digest
    with pytest.raises(store.StoreError, match=r"found\.json.*damaged"):
        run.read("a")
    assert store.update(run.id, lambda now: now.renamed("still mine")).name == "still mine"
    files.save("again")
    assert run.read("a").predictions.score.tolist() == pytest.approx([0.9] * 3)
    assert_whole()


@pytest.mark.parametrize("run_id", ["", "../runs/x", "a" * 5000, "0" * 32, "\0", "猫"])
def test_a_wrong_id_finds_and_removes_nothing(run_id):
    run = files.save()
    assert store.find(run_id) is None
    assert not store.remove(run_id)
    assert store.saved_runs() == [run]


def test_other_accounts_cannot_list_the_links():
    store.home().mkdir(mode=0o755)
    files.save()
    assert [stat.S_IMODE((store.home() / name).stat().st_mode) for name in ("runs", "blobs")] == [0o700] * 2


def test_a_run_saved_in_format_1_still_opens():
    shutil.copytree(Path(__file__).parent / "format_1", store.home())
    (run,) = store.saved_runs(report=pytest.fail)
    assert (run.name, run.models, run.published) == ("Pets", ("first", "second"), True)
    assert (run.decisions, run.start.iou) == ({"one": True, "two": False}, 0.75)
    first, second = run.read("first"), run.read("second")
    assert (len(first.images), len(first.predictions), first.pictures.found.tolist()) == (2, 3, [True, True])
    assert (len(second.images), len(second.predictions)) == (1, 2)


def test_a_change_to_a_run_of_format_1_keeps_its_files_decisions_and_links():
    shutil.copytree(Path(__file__).parent / "format_1", store.home())
    (old,), before = store.saved_runs(), blobs()
    store.update(old.id, lambda now: now.with_models_renamed({"first": "second", "second": "best"}))
    new = store.find(old.id)
    assert json.loads((store.home() / "runs" / f"{old.id}.json").read_text())["format"] == 2
    assert (blobs(), new.blobs(), new.decisions) == (before, set(before), old.decisions)
    assert [new.digest(new.find_model(link)) for link in old.models] == list(map(old.digest, old.models))
