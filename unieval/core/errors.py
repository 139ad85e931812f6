"""The errors that a user can act on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from inspect import signature
from numbers import Real
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from unieval.core.answers import Answer, Spelling, as_keywords

if TYPE_CHECKING:
    from unieval.core.reading import TableReading

Given = ParamSpec("Given")
Result = TypeVar("Result")


class InputError(ValueError):
    """Bad input. The message names the file, the record, the cause and the way out."""

    tables: tuple["TableReading", ...] = ()  # how far any tables had been read, for a page to show


class AmbiguousInput(InputError):
    """Input with several readings. Each of `answers` has the options that settle it one way."""

    def __init__(
        self,
        question: str,
        answers: Iterable[Answer] = (),
        otherwise: str = "",
        classes: tuple[Sequence[str], Sequence[str]] | None = None,
    ) -> None:
        super().__init__(question)
        self.question = question
        self.answers = tuple(answers)
        self.otherwise = otherwise  # the way out if no answer fits
        self.classes = classes  # the predictions' and the truth's, if the question is which is which

    def spelled(self, spelling: Spelling) -> str:
        lines = [f"  {spelling(answer.options)}  ({answer.title})" for answer in self.answers]
        lead = "" if not lines else " Add this:" if len(lines) == 1 else " Add one of these:"
        return "\n".join(filter(None, [self.question + lead, *lines, self.otherwise]))

    def __str__(self) -> str:
        return self.spelled(as_keywords)


@contextmanager
def refused(message: str, *kinds: type[Exception]) -> Iterator[None]:
    """These failures are bad input. Parsers of damaged files raise so many that they need `Exception`."""
    try:
        yield
    except InputError:
        raise
    except kinds as error:
        raise InputError(message) from error


@contextmanager
def located(place: str) -> Iterator[None]:
    """Say where the bad input is, before what is wrong with it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def check_keywords(given: Iterable[str], known: Sequence[str], taker: str) -> None:
    """Refuse a mistyped keyword, and name the ones that there are."""
    for name in given:
        if name not in known:
            raise InputError(f"{taker} has no option {name!r}. It has: {', '.join(known)}.")


def refuses_unknown_keywords(function: Callable[Given, Result]) -> Callable[Given, Result]:
    """A mistyped keyword is bad input like any other, not a TypeError."""
    parameters = signature(function).parameters
    options = [name for name, each in parameters.items() if each.kind is each.KEYWORD_ONLY]

    @wraps(function)
    def checked(*args: Given.args, **keywords: Given.kwargs) -> Result:
        check_keywords(keywords.keys() - parameters.keys(), options, function.__name__)
        return function(*args, **keywords)

    return checked


def check_numbers(**given: object) -> None:
    for name, value in given.items():
        if not isinstance(value, Real):
            raise InputError(f"{name} must be one number, not {value!r}.")
