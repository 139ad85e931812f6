"""Models at the thresholds that promise one precision, so that only their recall is left to differ."""

from __future__ import annotations

from collections.abc import Sequence

from unieval.analysis.thresholds.equal_precision import at_precision
from unieval.analysis.wording import percent
from unieval.core.errors import InputError
from unieval.core.words import listed
from unieval.evaluation.results import Model


class CannotPromise(InputError):
    """A model has no threshold that keeps the precision."""


def promising(names: Sequence[str], models: Sequence[Model], precision: float) -> tuple[list[Model], str]:
    """Each model at its one threshold for that precision, and a sentence that says so in everyday words."""
    found = [at_precision(each.distribution, precision) for each in models]
    promised = {name: each for name, each in zip(names, found, strict=True) if each}
    finds = [f"{name} finds {percent(each.recall)}" for name, each in promised.items()]
    noun = models[0].dataset.task.noun
    if not all(found):
        failing = [name for name, each in zip(names, found, strict=True) if not each]
        rest = f" At that precision, {listed(finds)} of the {noun}s." if finds else ""
        raise CannotPromise(
            f"No threshold lets {listed(failing, 'or')} promise a precision of {precision:g} here.{rest} "
            "A promise needs scores, enough right answers, and no filter but on images or classes."
        )
    said = (
        f"Thresholds are set so that, on new images like these, at least {100 * precision:g} in 100 reports "
        f"should be right. Then {listed(finds)} of the {noun}s."
    )
    return [
        model.at(confidence=each.threshold) for model, each in zip(models, found, strict=True) if each
    ], said
