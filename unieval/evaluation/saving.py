"""An evaluation as a new saved run, or as one more model of a run."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from unieval.core.dataset import Dataset, Pictures
from unieval.core.errors import InputError
from unieval.evaluation.as_run import (
    disagreement,
    other_settings,
    start_of,
    threshold_of,
    with_added_variables,
)
from unieval.evaluation.results import Results
from unieval.readers import Files
from unieval.store import Intake, Model, Run, Snapshot, new_id, update
from unieval.store.changes import add_named
from unieval.store.manifests import find_named
from unieval.store.parts import PICTURES, taken_apart
from unieval.store.run import clean_name, digest_of
from unieval.store.sources import Series

_TRUTH = ("images", "objects")


@dataclass(frozen=True)
class SavedModel:
    """Where `save` put an evaluation. The run's link is the dashboard's address and `?run=` its id."""

    run: str
    id: str
    model: str


def save(evaluation: Results, name: str, model: str | None, publish: bool) -> SavedModel:
    if not isinstance(name, str) or not isinstance(model, str | None):
        raise InputError('save takes names, as in save("March", model="epoch 3"). For a file, use export.')
    if evaluation.conditions:
        raise InputError(
            "A saved run holds whole models, and this evaluation is under conditions. Save the one that you "
            "called `where` on; the dashboard can filter it."
        )
    name, model = clean_name(name), None if model is None else clean_name(model)
    if run := find_named(name):
        _check_fit(evaluation, run)

    with Intake() as intake:
        snapshot = _snapshot(with_added_variables(evaluation), intake, run)
        own = Model(snapshot, threshold=threshold_of(evaluation))

        def with_own(now: Run) -> Run:
            numbered = (f"model {number}" for number in count(len(now.models) + 1))
            return now.with_model(model or next(each for each in numbered if each not in now.models), own)

        if run is None:
            truth = Snapshot(snapshot.columns.only(_TRUTH))
            start = start_of(evaluation.settings)
            new = with_own(
                Run(id=new_id(), name=name, kind="saved", truth=truth, start=start, published=publish)
            )
            run = add_named(new)
            if run.id == new.id:
                return SavedModel(run.name, run.id, run.models[0])
            _check_fit(evaluation, run)  # Another job has just made it.
        run = update(run.id, with_own)
    return SavedModel(run.name, run.id, run.models[-1])


def _check_fit(evaluation: Results, run: Run) -> None:
    first = run.models[0]
    saved = run.read(first)
    if evaluation.task != saved.task.name and evaluation.task in saved.reading.tasks:
        saved = run.read(first, evaluation.task)
    if why := disagreement(saved, evaluation.dataset):
        raise InputError(
            f"This model cannot join “{first}” in the run “{run.name}”: {why}. Nothing was saved. Save it "
            "under another name."
        )
    if keywords := other_settings(evaluation.settings, run.start.settings()):
        raise InputError(
            f"The run “{run.name}” matches with other settings. Nothing was saved. Save "
            f"ev.at({keywords}), or use another name."
        )


def _snapshot(dataset: Dataset, intake: Intake, run: Run | None) -> Snapshot:
    parts, images = taken_apart(dataset), digest_of(dataset.images.names)
    shared = _shared_pictures(run, images, dataset.pictures) if run else {}
    series = {name: _kept(name, each, intake) for name, each in parts.series.items() if name not in shared}
    return Snapshot(intake.keep(Files("columns", parts.columns)), shared | series, images)


def _shared_pictures(run: Run, images: str, own: Pictures | None) -> dict[str, Series]:
    """A run has one set of pictures, so a checkpoint need not copy them again, or even have them."""
    for model in reversed(run.by_model.values()):
        earlier = model.predictions
        if isinstance(earlier, Snapshot) and earlier.images == images and PICTURES in earlier.series:
            series = earlier.series[PICTURES]
            if not series.files.damaged() and (own is None or (series.open().found >= own.found).all()):
                return {PICTURES: series}
    return {}


def _kept(name: str, series: Pictures, intake: Intake) -> Series:
    contents = ((str(row), series.read(row)) for row in np.flatnonzero(series.found).tolist())
    readable = ((row, content) for row, content in contents if content is not None)
    return Series(intake.keep_made(name, readable), len(series.found))
