"""Every variable that a dataset offers. None is computed until something asks for its values."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from unieval.analysis.distribution.columns import Column
from unieval.analysis.distribution.context import TruthVariable, context_variables, free_name
from unieval.analysis.distribution.variables import Variable, Variables, core_variables
from unieval.core.dataset import Dataset
from unieval.core.errors import InputError
from unieval.core.progress import Progress, silent
from unieval.imaging import semantic
from unieval.imaging.clusters import Clusters, described, find_clusters
from unieval.imaging.jobs import Job
from unieval.imaging.statistics import STATISTICS
from unieval.imaging.survey import Looks, Survey

_IN_TRAINING = "Also in training"
_NAMED_ID = re.compile(r"(?i:(^|[\W_])(id|index))$|[a-z]I[dD]$")


@dataclass(frozen=True, eq=False, kw_only=True)
class SlowVariable(Variable):
    """A property of images whose values wait for a job."""

    survey: Survey
    job: Callable[[], Job[Any]]


@dataclass(frozen=True, eq=False, kw_only=True)
class ClusterVariable(SlowVariable):
    clusters: Callable[[], Clusters]


@dataclass(frozen=True, eq=False, kw_only=True)
class ConceptVariable(SlowVariable):
    """How well each image fits some words."""


@dataclass(frozen=True, eq=False, kw_only=True)
class CopiesVariable(SlowVariable):
    """Its job gives, by test image, the training picture that looks the same."""


def dataset_variables(dataset: Dataset) -> Variables:
    variables = core_variables(dataset).with_metadata(dataset.images.metadata, "image")
    variables = variables.with_metadata(dataset.objects.metadata, "object")
    survey = Survey(dataset)
    return variables.plus(
        [
            *context_variables(dataset, variables),
            *_statistics(survey, variables),
            *_clusters(survey, variables),
            *_repeats(survey, variables),
        ]
    )


def _statistics(survey: Survey, taken: Variables) -> list[Variable]:
    def load(name: str) -> Column:
        return Column(survey.looks().result().statistics[name])

    return [
        SlowVariable(
            free_name(name, taken),
            title,
            "image",
            help,
            unit="share",
            load=partial(load, name),
            survey=survey,
            job=survey.looks,
        )
        for name, (title, help) in STATISTICS.items()
        if survey.dataset.pictures is not None
    ]


def _clusters(survey: Survey, taken: Variables) -> list[Variable]:
    """The user's embeddings of whole images win over the pixels."""
    embeddings = survey.dataset.embeddings
    job: Callable[[], Job[Looks]]
    if embeddings is not None and embeddings.per == "image":
        job = cache(lambda: Job(lambda progress: Looks({}, find_clusters(embeddings.values))))
    elif survey.dataset.pictures is not None:
        job = survey.looks
    else:
        return []

    @cache
    def clusters() -> Clusters:
        found = job().result()
        return described(found.clusters, survey.dataset, found.statistics)

    return [
        ClusterVariable(
            free_name("cluster", taken),
            "Visual cluster",
            "image",
            "Images that look alike, named by what is unusual in them.",
            discrete=True,
            load=lambda: clusters().column,
            survey=survey,
            job=job,
            clusters=clusters,
        )
    ]


def _repeats(survey: Survey, taken: Variables) -> list[Variable]:
    dataset, training = survey.dataset, survey.dataset.training
    if training is None:
        return []

    def flags(names: Collection[str]) -> Column:
        return Column.of_flags(np.array([name in names for name in dataset.images.names], bool))

    name, help = free_name("in_training", taken), "Whether the training set has this image too."
    if dataset.pictures is None or training.labels.pictures is None:
        return [Variable(name, _IN_TRAINING, "image", help, True, load=partial(flags, training.repeated))]
    return [
        CopiesVariable(
            name,
            _IN_TRAINING,
            "image",
            help,
            discrete=True,
            load=lambda: flags({*training.repeated, *survey.copies().result()}),
            survey=survey,
            job=survey.copies,
        )
    ]


def in_training(variables: Variables) -> Variable:
    return next(each for each in variables.values() if each.title == _IN_TRAINING and not each.is_metadata)


def concept_variables(
    dataset: Dataset, variables: Variables, concepts: Iterable[str], model: semantic.ModelName = None
) -> list[Variable]:
    """A variable for each concept, by that name: how an image ranks among all in fitting it, from 0 to 1."""
    if dataset.pictures is None:
        raise InputError("Concepts are found in the pictures, so give the images too.")
    surveys = (each.survey for each in variables.values() if isinstance(each, SlowVariable))
    survey = next((each for each in surveys if each.dataset is dataset), None) or Survey(dataset)
    made: list[Variable] = []
    for concept in dict.fromkeys(" ".join(concept.split()) for concept in concepts):
        if not concept:
            raise InputError('A concept is a few words, such as "night" or "a snowy street".')
        made.append(
            _concept(survey, concept, free_name(concept, variables.plus(made)), semantic.model_name(model))
        )
    return made


def _concept(survey: Survey, concept: str, name: str, model: str) -> Variable:
    job = survey.concept(concept, model)
    return ConceptVariable(
        name,
        f"Looks like “{concept}”",
        "image",
        "How the image ranks in fitting these words: from 0%, the worst fit of all, to 100%, the best.",
        unit="share",
        load=lambda: Column(job.result()),
        survey=survey,
        job=lambda: job,
    )


def unfinished_jobs(variables: Variables) -> list[Job[Any]]:
    jobs = (each.job() for each in variables.values() if isinstance(each, SlowVariable))
    return [job for job in dict.fromkeys(jobs) if not job.ready]


def subset_attributes(
    variables: Variables, *, wait: bool = True, progress: Progress = silent
) -> tuple[str, ...]:
    """The variables worth mining for weak subsets. Without `wait`, only those whose values are ready."""
    for job in unfinished_jobs(variables) if wait else ():
        job.result(progress)
    wholes = (
        each for each in variables.values() if each.subject == "either" or isinstance(each, TruthVariable)
    )
    halves = {half for each in wholes for half in each.halves}
    return tuple(
        name
        for name, variable in variables.items()
        if name not in halves
        and name != "image"
        and variable.subject != "pair"
        and (not isinstance(variable, SlowVariable) or variable.job().ready)
        and (name == "class" or _tells_apart(variable, variables))
    )


def _tells_apart(variable: Variable, variables: Variables) -> bool:
    """Neither the same everywhere, nor an id."""
    column = variables.one_sided(variable.name).source
    values = column.values[column.present]
    if not len(values):
        return False
    if values.min() == values.max():  # in metadata, a tag that only some rows have
        return variable.is_metadata and len(values) < len(column.values)
    return not (variable.is_metadata and _is_id(variable, values))


def _is_id(variable: Variable, values: np.ndarray) -> bool:
    """Most rows have a value of their own, which is text, a running number or called an id."""
    distinct = np.unique(values)
    if len(distinct) <= max(len(values) / 2, 2):
        return False
    is_running = not (distinct % 1).any() and len(distinct) == len(values) == np.ptp(distinct) + 1
    return variable.discrete or bool(is_running or _NAMED_ID.search(variable.name))
