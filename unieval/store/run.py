"""A run: one ground truth, the predictions of one or more models, and what people decided about them."""

import dataclasses
import hashlib
import secrets
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

import msgspec
from msgspec.structs import replace

from unieval.core.answers import Options, with_answer
from unieval.core.conditions import Conditions
from unieval.core.errors import InputError
from unieval.core.progress import Progress, silent
from unieval.core.reading import TRUTH_OPTIONS, Note
from unieval.core.settings import Pairing, Settings
from unieval.core.threshold import Threshold
from unieval.store.choices import Choices, Settled
from unieval.store.pictures import with_pictures
from unieval.store.sources import Evaluated, Held, InPlace, Joined, Snapshot, Source, Stored

if TYPE_CHECKING:
    from unieval.core.dataset import Dataset


LONGEST_NAME, MOST_SLICES = 100, 100
_AS_SAVED = Note(
    "The files are read as they were when this run was saved. This release would ask, or read them otherwise."
)
# Storing what this process has just read changes nothing, so the digest stays and caches need not read again.
_before_settling: dict[str, str] = {}


class Model(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    predictions: Source | None  # None if the truth's file holds both sides
    choices: Choices = Choices()  # those about the truth are the run's
    id: str | None = None  # what links call it, if that is not its name
    added_by: str | None = None  # the browser of a visitor who added it to another's run
    left_out: tuple[str, ...] = ()  # a line for what came with its predictions and is not used
    threshold: Threshold | None = None  # what it opens with, in the place of the run's `start.confidence`
    settled: Settled | None = None


class Start(msgspec.Struct, frozen=True, omit_defaults=True):
    """The settings that a run opens with, where they are not the defaults."""

    iou: float | None = None
    confidence: float | dict[str, float | None] | None = None
    pairing: Pairing | None = None
    min_overlap: float | None = None
    class_weight: float | None = None
    iou_weight: float | None = None
    size_tolerance: float | None = None
    shift_tolerance: float | None = None

    def settings(self) -> Settings:
        given = {name: getattr(self, name) for name in Settings.__struct_fields__}
        return Settings(**{name: value for name, value in given.items() if value is not None})

    def __post_init__(self) -> None:
        self.settings()  # It refuses impossible ones.
        Threshold().changed_to(self.confidence)  # So does this.


class Run(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True, forbid_unknown_fields=True):
    id: str
    name: str
    kind: Literal["sample", "command", "saved"]
    truth: Source
    truth_choices: Choices = Choices()
    by_model: dict[str, Model] = {}
    extras: dict[str, Source] = msgspec.field(default_factory=dict, name="sides")  # its name on disk
    left_out: dict[str, tuple[str, ...]] = {}  # the same for the truth and each of the extras
    start: Start = Start()
    decisions: dict[str, bool] = {}  # whether each suggested label fix was accepted
    slices: dict[str, Conditions] = {}
    published: bool = False
    owner: str | None = None  # the uploader's browser
    created: float = 0.0  # seconds since 1970

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(self.by_model)

    @property
    def has_files(self) -> bool:
        """Whether its truth is one that further files can be read against."""
        return not isinstance(self.truth, Evaluated)

    def model_id(self, model: str) -> str:
        """What stands for a model in links and choices. A new name does not change it."""
        return self.by_model[model].id or model

    def find_model(self, wanted: str | None) -> str | None:
        """The name of the model with this id or, failing that, with this name."""
        by_id = {self.model_id(name): name for name in self.by_model}
        return (dict(zip(self.models, self.models, strict=True)) | by_id).get(wanted or "")

    def choices(self, model: str) -> Choices:
        """All that was chosen about the truth and this model."""
        return self.truth_choices.answered(self.by_model[model].choices.options)

    def threshold(self, model: str) -> Threshold:
        """What a model opens with."""
        return self.by_model[model].threshold or Threshold().changed_to(self.start.confidence)

    def with_threshold(self, model_id: str, threshold: Threshold) -> Self:
        return self._with_changed(model_id, threshold=threshold)

    def _with_changed(self, model_id: str, **changes: Any) -> Self:
        models = {
            name: replace(model, **changes) if self.model_id(name) == model_id else model
            for name, model in self.by_model.items()
        }
        return replace(self, by_model=models)

    def digest(self, model: str) -> str:
        """A key that changes when `read` would give something else."""
        digest = digest_of(self._inputs(model), self._stored_readings(model))
        return _before_settling.get(digest, digest)

    def _inputs(self, model: str) -> str:
        """Saved runs hold this digest, and lose their settled reading if its recipe changes."""
        sources = {"truth": self.truth, "predictions": self.by_model[model].predictions, **self.extras}
        contents = {role: source.fingerprint() for role, source in sources.items() if source}
        return digest_of(contents, self.choices(model))

    def _settled(self, model: str) -> dict[str, dict[str, Any]]:
        settled = self.by_model[model].settled
        return settled.by_task if settled and settled.inputs == self._inputs(model) else {}

    def _stored_readings(self, model: str) -> dict[str, dict[str, Any]]:
        """A model that is not settled yet takes the truth's boxes as the others do."""
        if own := self._settled(model):
            return own
        formats = (self._settled(other).get("", {}).get("truth_box_format") for other in self.by_model)
        shared = next(filter(None, formats), None)
        return {"": {"truth_box_format": shared}} if shared else {}

    def is_settled(self, model: str, task: str | None = None) -> bool:
        return self.is_evaluated(model) or (task or "") in self._settled(model)

    def is_evaluated(self, model: str) -> bool:
        """Whether it came from a program as columns, so that there are no files to read another way."""
        return isinstance(self.by_model[model].predictions, Evaluated)

    def with_settled(self, model: str, task: str | None, dataset: "Dataset") -> Self:
        """Store how `read` has just read a model."""
        settled = Settled(self._inputs(model), self._settled(model) | {task or "": _reading_of(dataset)})
        _before_settling[digest_of(settled.inputs, settled.by_task)] = self.digest(model)
        return self._with_settled(model, settled)

    def unsettled(self, model: str) -> Self:
        """To be read as this release infers."""
        return self._with_settled(model, None)

    def _with_settled(self, model: str, settled: Settled | None) -> Self:
        return replace(self, by_model=self.by_model | {model: replace(self.by_model[model], settled=settled)})

    def read(self, model: str, task: str | None = None, progress: Progress = silent) -> "Dataset":
        """As was chosen, which keeps the readers' notes; but as stored, if that now comes out otherwise."""
        from unieval.readers import read

        source, readings = self.by_model[model].predictions, self._stored_readings(model)
        if isinstance(source, Snapshot | Held):
            if self.by_model[model].choices != Choices():
                raise InputError(
                    f"“{model}” came from Python. To read it another way, evaluate it again there."
                )
            return with_pictures(source.read(), self.extras.get("images"))
        chosen: dict[str, Any] = {role: source.open() for role, source in self.extras.items()}
        chosen |= self.choices(model).options | ({"task": task} if task else {})
        sides = self.truth.open(), source.open() if source else None
        stored: Options = readings.get(task or "") or {
            name: value for name, value in readings.get("", {}).items() if name in TRUTH_OPTIONS
        }
        try:
            dataset = read(*sides, progress=progress, **chosen)
            if all(_reading_of(dataset).get(name) == value for name, value in stored.items()):
                return dataset
        except InputError:
            if not stored:
                raise
        dataset = read(*sides, progress=progress, **with_answer(chosen, stored))
        reading = dataclasses.replace(dataset.reading, notes=(_AS_SAVED, *dataset.reading.notes))
        return dataclasses.replace(dataset, reading=reading)

    def sources(self) -> Iterator[Stored | InPlace]:
        predictions = (model.predictions for model in self.by_model.values() if model.predictions)
        for source in (self.truth, *predictions, *self.extras.values()):
            match source:
                case Joined():
                    yield from (each.source for each in source.sets)
                case Snapshot():
                    yield from source.stored()
                case Stored() | InPlace():
                    yield source

    def blobs(self) -> set[str]:
        return {blob for each in self.sources() if isinstance(each, Stored) for blob in each.blobs.values()}

    def damaged(self) -> list[str]:
        """The files whose saved copy is gone, or is not what was saved."""
        return [name for each in self.sources() if isinstance(each, Stored) for name in each.damaged()]

    def with_sources(self, move: Callable[[Any], Source]) -> Self:
        """The same run on other copies of its files."""
        models = {
            name: replace(model, predictions=model.predictions and move(model.predictions))
            for name, model in self.by_model.items()
        }
        extras = {role: move(source) for role, source in self.extras.items()}
        return replace(self, truth=move(self.truth), by_model=models, extras=extras)

    def renamed(self, name: str) -> Self:
        return replace(self, name=clean_name(name))

    def with_model(self, name: str, model: Model) -> Self:
        """Add a model, numbering its name if that is taken."""
        if model.id is None and self.kind == "saved":  # Its name may be in links to an earlier model.
            model = replace(model, id=secrets.token_hex(4))
        return replace(self, by_model={**self.by_model, unused_name(name, self.by_model): model})

    def with_models_renamed(self, names: Mapping[str, str]) -> Self:
        """`names` holds the new names by id."""
        run = replace(self, by_model={})
        for name, model in self.by_model.items():
            model_id = self.model_id(name)
            run = run.with_model(names.get(model_id, name), replace(model, id=model_id))
        return run

    def without_model(self, model_id: str) -> Self:
        models = {name: model for name, model in self.by_model.items() if self.model_id(name) != model_id}
        if not models:
            raise InputError("A run needs at least one model. Delete the run instead.")
        return replace(self, by_model=models)

    def with_choices(self, model_id: str, choices: Choices) -> Self:
        """Those about the truth hold for every model."""
        truth, own = choices.parted()
        return replace(self._with_changed(model_id, choices=own), truth_choices=truth)

    def with_reading_changed(self, before: "Run", after: "Run") -> Self:
        """Take over the choices and readings that differ between two copies, and leave all else as it is."""
        changed = {
            after.model_id(name): {"choices": model.choices, "settled": model.settled}
            for name, model in after.by_model.items()
            if model != before.by_model.get(name)
        }
        models = {n: replace(each, **changed.get(self.model_id(n), {})) for n, each in self.by_model.items()}
        truth = self if after.truth_choices == before.truth_choices else after
        return replace(self, truth_choices=truth.truth_choices, by_model=models)

    def with_extra(self, role: str, source: Source | None, left_out: Sequence[str] = ()) -> Self:
        """Set the images or a side file, or with None remove it."""
        extras, lines = {**self.extras, role: source}, {**self.left_out, role: tuple(left_out)}
        return replace(
            self,
            extras={key: each for key, each in extras.items() if each},
            left_out={key: each for key, each in lines.items() if each},
        )

    def with_slices(self, more: Mapping[str, Conditions]) -> Self:
        slices = dict(self.slices)
        for name, conditions in more.items():
            if slices.setdefault(clean_name(name), conditions) != conditions:
                raise InputError(f"There is already a slice “{clean_name(name)}”. Choose another name.")
        if len(slices) > MOST_SLICES:
            raise InputError(f"A run holds at most {MOST_SLICES} slices. Remove one first.")
        return replace(self, slices=slices)

    def without_slice(self, name: str) -> Self:
        return replace(self, slices={other: each for other, each in self.slices.items() if other != name})


def digest_of(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()


def _reading_of(dataset: "Dataset") -> dict[str, Any]:
    return {**dataset.reading.settled, "task": dataset.task.name}


def new_id() -> str:
    """128 random bits: whoever knows them may open the run."""
    return secrets.token_hex(16)


def clean_name(name: str) -> str:
    """One printable line of bounded length."""
    printable = "".join(character if character.isprintable() else " " for character in name)
    if not printable.strip():
        raise InputError("A name cannot be empty.")
    return " ".join(printable.split())[:LONGEST_NAME]


def unused_name(name: str, taken: Collection[str]) -> str:
    name = clean_name(name)
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 3))
    return next(other for other in numbered if other not in taken) if name in taken else name
