"""A run made from the command's arguments, on files that stay where they are."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from unieval.core.names import short_model_names, short_run_name
from unieval.core.order import in_natural_order
from unieval.core.reading import SIDE_FILES
from unieval.core.words import stem
from unieval.store.choices import Choices
from unieval.store.run import Model, Run, Start, clean_name
from unieval.store.sources import InPlace, Source


def run_in_place(
    truth: str | Path, predictions: Sequence[str | Path], options: Mapping[str, Any] | None = None
) -> Run:
    """`options` are the keywords of `evaluate`."""
    from unieval.readers.several import named_models

    given = {option: value for option, value in (options or {}).items() if value is not None}
    extras: dict[str, Source] = {
        role: _in_place(given.pop(role)) for role in SIDE_FILES if isinstance(given.get(role), str | Path)
    }
    truth_choices, choices = msgspec.convert(given, Choices).parted()
    source = _in_place(truth)
    run = Run(
        # Label decisions are about the truth, so they and the link outlast a change of models.
        id="c" + hashlib.sha256(os.fsencode(source.path)).hexdigest()[:15],
        name=clean_name(short_run_name(Path(source.path)) or stem(source.name)),
        kind="command",
        truth=source.as_meant(),
        truth_choices=truth_choices,
        extras=extras,
        start=Start(**{name: given.get(name) for name in Start.__struct_fields__}),
    )
    files = named_models(predictions, truth)
    for name in in_natural_order(files) if len(files) > 2 else files:  # A shell puts 10 before 2.
        run = run.with_model(name, Model(_in_place(files[name]).as_meant(), choices))
    if not files:
        run = run.with_model(stem(source.name), Model(None, choices))
    # Links hold the files' whole names, which stay the same whichever other models are given.
    return run.with_models_renamed(dict(zip(run.models, short_model_names(run.models), strict=True)))


def _in_place(path: str | Path) -> InPlace:
    # Links stay unresolved: their names are the ones that the user knows.
    return InPlace(os.path.abspath(os.path.expanduser(path)), roots=())
