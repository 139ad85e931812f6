"""What every command that evaluates is given: files, how to read them, and which part of the data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unieval.cli.options import reading_options
from unieval.core.errors import InputError
from unieval.core.words import model_names, stem

if TYPE_CHECKING:
    from unieval.evaluation import Evaluation

one_model = click.argument("predictions", required=False)
many_models = click.argument("predictions", nargs=-1)
_READING = [each.name for each in reading_options(click.Command("")).params]


def command(*predictions: Callable[[Any], Any]) -> Callable[[Callable[..., None]], click.Command]:
    """A command with TRUTH, these arguments, and every option of `Inputs`, which its function takes first."""

    def decorate(work: Callable[..., None]) -> click.Command:
        def run(truth: str, where: tuple[str, ...], **given: Any) -> None:
            paths: list[str] = []
            for each in (given.pop(name) for name in sorted(given) if name.startswith("predictions")):
                paths += [each] if isinstance(each, str) else each or ()
            options = {name: value for name in _READING if name and (value := given.pop(name)) is not None}
            work(Inputs(truth, paths, options, where), **given)

        made = click.Command(work.__name__, callback=run, help=work.__doc__)
        for argument in (click.argument("truth"), *predictions):
            argument(made)
        made.params += click.command()(work).params
        return reading_options(_where_option(made))

    return decorate


_where_option = click.option(
    "--where",
    multiple=True,
    metavar="CONDITION",
    help="Only the pairs that meet it: scene=dark, class=car,bus, scene!=dark or 'size<=0.01'. Repeatable.",
)


@dataclass(frozen=True)
class Inputs:
    truth: str
    predictions: Sequence[str]
    options: dict[str, Any]  # the keywords of `evaluate` that were given
    where: Sequence[str]

    def model(self) -> "Evaluation":
        return next(iter(self.models().values()))

    def models(self) -> dict[str, "Evaluation"]:
        """By name, all judged by the same task."""
        from unieval.cli import terminal
        from unieval.readers.shared_truth import SharedTruth
        from unieval.tasks import TASKS

        if not self.predictions:
            return {stem(self.truth): self.narrowed([self._load(None)])[0]}
        load = SharedTruth().in_force()(self._load)
        models = [load(path) for path in self.predictions]
        shared = [name for name in TASKS if all(name in model.dataset.reading.tasks for model in models)]
        if shared and len({model.task for model in models}) > 1:
            lacking = next(model.dataset.task.title for model in models if model.task != shared[-1]).lower()
            judged = TASKS[shared[-1]].title.lower()
            terminal.note(f"Not every model has {lacking}, so all are judged by their {judged}.")
            models = [
                model if model.task == shared[-1] else load(path, task=shared[-1])
                for model, path in zip(models, self.predictions, strict=True)
            ]
        names = model_names([Path(path).absolute() for path in self.predictions])
        return dict(zip(names, self.narrowed(models), strict=True))

    def _load(self, predictions: str | None, **more: Any) -> "Evaluation":
        from unieval.cli import terminal
        from unieval.evaluation import evaluate

        with terminal.progress_bar() as progress:
            evaluation = evaluate(self.truth, predictions, progress=progress, **self.options | more)
        terminal.say_notes(evaluation)
        return evaluation

    def narrowed(self, models: Sequence["Evaluation"]) -> Sequence["Evaluation"]:
        """The conditions must hold for the first model. The others may lack one of its classes."""
        if not self.where:
            return models
        from unieval.analysis.wording import describe_all
        from unieval.cli import terminal
        from unieval.evaluation.comparison import under
        from unieval.evaluation.slices import typed_conditions

        first, *others = models
        conditions = typed_conditions(first.distribution, self.where)
        parts = [first.where(*conditions), *(under(each, conditions) for each in others)]
        words = describe_all(conditions, first.variables)
        if not any(len(each.distribution.members) for each in parts):
            raise InputError(f"Nothing meets --where ({words}).")
        terminal.note(f"Only where: {words}.", *(each for each in parts[0].notes if each not in first.notes))
        return parts
