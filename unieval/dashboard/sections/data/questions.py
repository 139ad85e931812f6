"""What there is to ask or to change about how one model's files are read, and the answers to that."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from unieval.core.dataset import Dataset
from unieval.core.errors import AmbiguousInput, InputError
from unieval.core.reading import TableReading
from unieval.dashboard.controls import naming_controls
from unieval.dashboard.sections.data.candidates import Candidate, candidates
from unieval.store import Choices, Run
from unieval.store.run import digest_of

# By the files that they are about, so that they never hold for others that are dropped in their place.
Answers = Mapping[str, Choices]

_BOX_ROLES = {"xmin", "cx", "bbox", "detections", "mask"}


@dataclass(frozen=True)
class Question:
    """Small enough to keep between clicks: it holds names and a little markup, and no data."""

    keys: tuple[str, str]  # of the truth and of the model, in `Answers`
    choices: Choices
    holds_both: bool  # the truth's file has the predictions too
    candidates: tuple[Candidate, ...] = ()
    otherwise: str = ""  # the way out if no candidate fits
    tables: tuple[TableReading, ...] = ()
    has_boxes: bool = True
    mapping: dict[str, str | None] = field(default_factory=dict)
    class_names: tuple[str, ...] = ()
    needs_controls: bool = False  # no candidate and no column answers it
    has_lone_score: bool = False
    can_group: tuple[str, ...] = ()  # what the images can be grouped by

    def answers(self, choices: Choices) -> dict[str, Choices]:
        return dict(zip(self.keys, choices.parted(), strict=True))

    def after(self, before: "Question | None") -> "Question":
        """Keep the earlier controls in sight, since the answer to them may be what went wrong."""
        if before is None or before.keys != self.keys:
            return self
        classes = self if self.mapping else before
        mapping = classes.mapping | {
            written: name
            for written, name in (self.choices.class_mapping or {}).items()
            if written in classes.mapping
        }
        return replace(
            self, tables=self.tables or before.tables, mapping=mapping, class_names=classes.class_names
        )


def _keys(run: Run, model: str) -> tuple[str, str]:
    truth, predictions = run.truth.fingerprint(), run.by_model[model].predictions
    return digest_of(truth), digest_of(truth, model, predictions and predictions.fingerprint())


def _blank(run: Run, model: str) -> Question:
    return Question(_keys(run, model), run.choices(model), run.by_model[model].predictions is None)


def answers_of(run: Run, model: str, choices: Choices) -> dict[str, Choices]:
    return _blank(run, model).answers(choices)


def answered(run: Run, answers: Answers) -> Run:
    for model in run.models if answers else ():
        truth, own = map(answers.get, _keys(run, model), run.choices(model).parted())
        run = run.with_choices(run.model_id(model), truth.answered(own.options))
    return run


def in_page_words(error: Exception) -> str:
    """A message that points to the page's controls, where a script's would name keywords."""
    text = str(error)
    if isinstance(error, AmbiguousInput):
        text = error.question if error.answers else f"{error.question} {error.otherwise}"
    return naming_controls(text).strip()


def about_reading(run: Run, model: str, dataset: Dataset) -> Question:
    """For a visitor who disagrees with how the files were read."""
    return replace(
        _blank(run, model),
        tables=dataset.reading.tables,
        has_boxes=dataset.task.has_objects,
        mapping=dict(dataset.reading.class_mapping),
        class_names=dataset.classes.names,
        can_group=(*dataset.images.metadata.columns, "folder", "image"),
        has_lone_score="positive_class" in dataset.reading.settled,
    )


def about_failure(run: Run, model: str, error: InputError, task: str | None = None) -> Question:
    """For files that could not be read."""
    roles = {role for table in error.tables for role in table.roles.values()}
    is_plain_table = bool(roles) and roles.isdisjoint(_BOX_ROLES)
    question = replace(_blank(run, model), tables=error.tables, has_boxes=not is_plain_table)
    if not isinstance(error, AmbiguousInput):
        return question
    has_lone_score = "positive_class" in error.otherwise
    question = replace(
        question,
        candidates=candidates(run, model, task, error.answers),
        otherwise=naming_controls(error.otherwise) if error.answers else "",
        needs_controls=not error.answers and (has_lone_score or error.classes is not None),
        has_lone_score=has_lone_score,
    )
    if error.classes is None:
        return question
    written, names = error.classes
    return replace(question, mapping=dict.fromkeys(written), class_names=tuple(names))
