"""Runs, and the folder where uploaded ones are saved."""

from unieval.store.blobs import Intake
from unieval.store.changes import add, remove, update
from unieval.store.choices import Choices
from unieval.store.home import StoreError, home
from unieval.store.in_place import run_in_place
from unieval.store.manifests import find, saved_runs
from unieval.store.run import Model, Run, Start, new_id
from unieval.store.sources import Evaluated, Held, ImageSet, InPlace, Joined, Snapshot, Source, Stored

__all__ = [
    "Choices",
    "Evaluated",
    "Held",
    "ImageSet",
    "InPlace",
    "Intake",
    "Joined",
    "Model",
    "Run",
    "Snapshot",
    "Source",
    "Start",
    "StoreError",
    "Stored",
    "add",
    "find",
    "home",
    "new_id",
    "remove",
    "run_in_place",
    "saved_runs",
    "update",
]
