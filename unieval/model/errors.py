"""The errors that a user can act on."""

from collections.abc import Iterable, Sequence
from numbers import Real


class InputError(ValueError):
    """Bad input. The message names the file, the record, the cause and the way out."""


class AmbiguousInput(InputError):
    """Input with several plausible readings. Setting the reading option `option` settles it."""

    def __init__(self, message: str, option: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option = option
        self.choices = tuple(choices)


def check_keywords(given: Iterable[str], known: Sequence[str], taker: str) -> None:
    """Refuse a mistyped keyword, and name the ones that there are."""
    for name in given:
        if name not in known:
            raise InputError(f"{taker} has no option {name!r}. It has: {', '.join(known)}.")


def check_numbers(**given: object) -> None:
    for name, value in given.items():
        if not isinstance(value, Real):
            raise InputError(f"{name} must be one number, not {value!r}.")
