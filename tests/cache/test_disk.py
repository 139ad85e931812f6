"""The store itself: exact, private, bounded, and no more than slow when anything goes wrong."""

import errno
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import unieval
from tests.cache.same import assert_same
from unieval.cache import entries, folder, shelves
from unieval.cache.packing import Unpackable, pack, unpack
from unieval.cache.rows import RowCache
from unieval.cache.shelves import key_of, remembered
from unieval.core.errors import InputError
from unieval.core.reading import Note

pytestmark = pytest.mark.usefixtures("disk_cache")

TABLE = pd.DataFrame(
    {
        "text": pd.array(["a", None, "猫"], "string"),
        "usual text": ["a", None, "c"],
        "objects": pd.Series(["a", "b", "c"], dtype=object),
        "mixed": pd.Series([1, "1", pd.NA], dtype=object),
        "whole": pd.array([2**62 + 1, None, 3], "Int64"),
        "flag": pd.array([True, None, False], "boolean"),
        "kind": pd.Categorical(["b", None, "a"], ["b", "a", "unused"], ordered=True),
        "day": pd.to_datetime(["2020-01-01", None, "2021-05-06"]),
        7: np.float32([0.1, np.nan, -0.0]),
    }
)


@pytest.mark.parametrize(
    "value",
    [
        (1, 1.0, True, None, "1", b"1", float("nan"), [(), []], {1: "a", "1": ("b",)}, np.float32(0.1)),
        Note("text", True),
        np.arange(24, dtype=np.int16).reshape(2, 3, 4)[:, ::2],
        np.zeros((0, 4)),
        np.broadcast_to(np.nan, (3, 4)),
        np.array([{"size": [1, 2], "counts": b"x"}, None]),
        np.array([{"size": (1, 2)}]),
        TABLE,
        TABLE.iloc[[2, 0]],
        TABLE.iloc[:0],
        TABLE[[]],
        pd.DataFrame(),
    ],
)
def test_values_come_back_exactly(value):
    assert_same(unpack(pack(value)), value)


def test_the_order_in_memory_is_kept():
    assert np.isfortran(unpack(pack(np.ones((3, 4)).T)))


@dataclass
class Foreign:
    value: int


@pytest.mark.parametrize("value", [print, Foreign(1), {1}, 2**70, "\udcff", Note])
def test_what_would_not_come_back_exactly_is_not_stored(value, disk_cache):
    with pytest.raises(Unpackable):
        pack(value)
    assert remembered("test", 1, [], lambda: value) is value and not folder.listed(disk_cache)


@pytest.mark.parametrize("named", [(b"os", b"system"), (b"unieval.core.reading", b"dataclass")])
def test_an_entry_can_name_only_unievals_dataclasses(named):
    import msgspec

    node = ["dataclass", *(each.decode() for each in named), ["dict", [], []]]
    with pytest.raises(Unpackable):
        unpack([np.frombuffer(msgspec.msgpack.encode(node), np.uint8)])


def is_known(key, size=10):
    """Whether the cache had it. Either way the value is right."""
    computed = []
    value = remembered("test", key, [], lambda: computed.append(1) or np.full(size, key, np.uint8))
    assert (value == key).all() and len(value) == size
    return not computed


def test_any_changed_or_missing_byte_is_noticed_and_mended(disk_cache):
    assert [is_known(1), is_known(1)] == [False, True]
    (path,) = disk_cache.iterdir()
    whole = path.read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x80]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            assert not is_known(1) and path.read_bytes() == whole


def test_one_entry_does_not_pass_for_another(disk_cache):
    is_known(1), is_known(2)
    shutil.copy(*disk_cache.iterdir())
    assert sorted([is_known(1), is_known(2)]) == [False, True]


def test_it_can_be_deleted_at_any_time(disk_cache):
    is_known(1)
    shutil.rmtree(disk_cache.parent)
    assert [is_known(1), is_known(1)] == [False, True]


def test_it_is_private_and_a_folder_open_to_others_is_not_believed(disk_cache):
    before = os.umask(0)
    try:
        is_known(1)
    finally:
        os.umask(before)
    assert [path.stat().st_mode & 0o777 for path in (disk_cache, *disk_cache.iterdir())] == [0o700, 0o600]
    disk_cache.chmod(0o777)
    assert [is_known(1), is_known(2)] == [False, False] and len(os.listdir(disk_cache)) == 1


def test_a_full_disk_leaves_nothing_behind(disk_cache, monkeypatch):
    def full(*given):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(entries.os, "replace", full)
    assert [is_known(1), is_known(1)] == [False, False] and not os.listdir(disk_cache)


def test_a_read_only_disk_is_still_read(monkeypatch):
    def read_only(*given, **more):
        raise OSError(errno.EROFS, "Read-only file system")

    is_known(1)
    for name in ("open", "utime", "unlink", "mkdir"):
        monkeypatch.setattr(os, name, read_only)
    assert [is_known(1), is_known(2), is_known(2)] == [True, False, False]
    monkeypatch.undo()


def test_a_folder_that_cannot_be_made_is_no_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("UNIEVAL_DISK_CACHE", str(tmp_path / "file"))
    assert [is_known(1), is_known(1)] == [False, False]


def _age(disk_cache, seconds):
    for path in disk_cache.iterdir():
        os.utime(path, (0, path.stat().st_mtime - seconds))


def test_past_the_limit_those_unused_for_longest_go(disk_cache, monkeypatch):
    monkeypatch.setenv("UNIEVAL_DISK_CACHE_MB", "1")
    for key in (1, 2, 3, 1, 4):
        is_known(key, 300_000)
        _age(disk_cache, 10)
        assert sum(path.stat().st_size for path in disk_cache.iterdir()) <= 2**20
    assert [is_known(5, 900_000), is_known(5, 900_000)] == [False, False]  # it would push all others out
    assert [is_known(key, 300_000) for key in (1, 3, 4, 2)] == [True, True, True, False]


def test_old_entries_and_abandoned_drafts_go(disk_cache):
    is_known(1)
    _age(disk_cache, 30 * 24 * 3600 - 7000)
    is_known(2)
    (disk_cache / "killed.draft").touch()
    _age(disk_cache, 7200)
    is_known(3)
    assert len(os.listdir(disk_cache)) == 2 and is_known(2)


def test_the_limit_is_a_number_and_zero_turns_it_off(disk_cache, monkeypatch):
    monkeypatch.setenv("UNIEVAL_DISK_CACHE_MB", "0")
    assert [is_known(1), is_known(1)] == [False, False] and not disk_cache.exists()
    monkeypatch.setenv("UNIEVAL_DISK_CACHE_MB", "1 GB")
    with pytest.raises(InputError, match="UNIEVAL_DISK_CACHE_MB"):
        is_known(1)


def test_rows_are_found_singly_by_either_key(disk_cache):
    shelf, keys = shelves.shelf("test"), [(key_of(at), key_of(str(at))) for at in range(5000)]
    keys[7] = b"ends in nothing\0", b"\0" * 16
    with RowCache(shelf, []) as rows:
        for at, both in enumerate(keys):
            rows.add(both, np.array([at, -at]))
    assert len(os.listdir(disk_cache)) > 1
    found = RowCache(shelf, []).find([keys[4999][0], key_of("absent"), *keys[7], keys[2048][1]])
    assert {at: row[0] for at, row in found.items()} == {0: 4999, 2: 7, 3: 7, 4: 2048}


CHURN = """
import sys, numpy as np
from unieval.cache import shelves
shelves.version, shelves.is_as_imported = lambda: b"this", lambda: True
for turn in range(int(sys.argv[1])):
    key = turn % 5
    value = shelves.remembered("test", key, [], lambda: np.full(300_000, key, np.uint8))
    assert len(value) == 300_000 and (value == key).all()
    if not turn: print(flush=True)
"""


def test_processes_that_evict_each_other_or_are_killed_leave_only_right_values(monkeypatch):
    monkeypatch.setenv("UNIEVAL_DISK_CACHE_MB", "1")
    commands = ([sys.executable, "-c", CHURN, turns] for turns in ("1000000", "300"))
    killed, other = (subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands)
    with killed, other:
        killed.stdout.readline(), other.stdout.readline()
        time.sleep(0.05)
        was_running = killed.poll() is None
        killed.kill()
        assert was_running and other.wait() == 0
    for key in range(5):
        is_known(key, 300_000)


PROBE = """
import pathlib, sys, time, unieval
from unieval.cache.shelves import remembered
def ask(key): print(remembered("test", key, [], lambda: sys.argv[1]))
def edit():
    time.sleep(0.05)
    with open("unieval/geometry/boxes.py", "a") as file: file.write("#")
"""


def test_an_edit_of_the_source_never_serves_or_stores_a_stale_entry(tmp_path):
    shutil.copytree(Path(unieval.__file__).parent, tmp_path / "unieval", ignore=lambda *_: ["__pycache__"])

    def said(word, steps):
        command = [sys.executable, "-c", PROBE + steps, word]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    assert said("old", "ask(1)") == ["old"]
    assert said("same", "ask(1); edit(); ask(2)") == ["old", "same"]
    assert len(folder.listed(folder.folder())) == 1  # its later imports may have been of the new code
    assert said("outdated", "edit(); ask(1)") == ["outdated"]
    assert said("new", "ask(1)") == said("next", "ask(1)") == ["new"]
