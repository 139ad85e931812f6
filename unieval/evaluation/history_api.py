"""`history`: many models, as evaluations or as files."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any

from unieval.analysis.thresholds.equal_precision import USUAL_PRECISION
from unieval.core.errors import InputError
from unieval.core.progress import Progress, silent
from unieval.core.words import examples
from unieval.evaluation.api import evaluate
from unieval.evaluation.core import Evaluation
from unieval.evaluation.history import History, history_of
from unieval.evaluation.slices import SlicesSource, read_slices
from unieval.readers.several import named_models
from unieval.readers.shared_truth import SharedTruth

_Path = str | PathLike[str]


def history(
    models: Mapping[str, Any] | _Path | Sequence[_Path],
    *,
    truth: Any = None,
    slices: SlicesSource | None = None,
    precision: float = USUAL_PRECISION,
    progress: Progress = silent,
    **options: Any,
) -> History[Evaluation]:
    """Many models on one ground truth: their trends, and where each is clearly below an earlier one.

    Parameters
    ----------
    models
        Evaluations by name, earliest first. Names that differ only in their numbers are sorted by those.
        With `truth`: predictions by name, or else a folder, a pattern or a list of paths.
    truth
        As for `evaluate`. The models are then read one at a time, so that many fit in memory.
    slices
        A gates file, or a dict laid out as its `[slices]`. Metadata gives slices too.
    precision
        The precision at which the models' recall is also compared.
    progress
        It is called with the name of each step, and the share that is done.
    **options
        With `truth`, the keywords of `evaluate`.

    Returns
    -------
    History
        It has `metrics`, `regressions`, `leaderboard`, `classes`, `slices`, `compare` and `never_right`.

    Examples
    --------
    >>> unieval.history(["augmented.json", "baseline.json"], truth="truth.json").models
    ['augmented', 'baseline']
    """
    read: Callable[[Any], Evaluation]
    if truth is not None:
        sources = models if isinstance(models, Mapping) else _named_paths(models, truth)
        read = reader_of(truth, options)
    elif isinstance(models, Mapping) and all(isinstance(each, Evaluation) for each in models.values()):
        if options:
            raise InputError(f"history takes {examples(options)} only with `truth`, when it reads the files.")
        sources, read = models, lambda evaluation: evaluation
    else:
        raise InputError(
            'history takes evaluations by name, as in {"epoch 1": a, "epoch 2": b}, or files and `truth`.'
        )
    by_name = {str(name): source for name, source in sources.items()}
    named = read_slices(slices) if slices else {}
    return history_of(list(by_name), lambda name: read(by_name[name]), named, precision, progress)


def reader_of(truth: Any, options: Mapping[str, Any]) -> Callable[[Any], Evaluation]:
    """It evaluates one model's predictions at a time, and reads the truth only once."""
    shared = SharedTruth()

    def read(predictions: Any) -> Evaluation:
        with shared.in_force():
            return evaluate(truth, predictions, **options)

    return read


def _named_paths(given: _Path | Sequence[_Path], truth: Any) -> dict[str, Any]:
    """Each model's path by its name, from files, folders and patterns."""
    listed = [given] if isinstance(given, str | PathLike) else list(given)
    if not all(isinstance(each, str | PathLike) for each in listed):
        raise InputError('Name the models that are not files, as in {"epoch 1": predictions}.')
    return named_models(listed, truth)
