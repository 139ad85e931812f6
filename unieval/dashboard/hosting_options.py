"""What the operator chose. It is all in the environment, so every way of starting the app obeys it."""

import os
from pathlib import Path

import click

from unieval.model.errors import InputError

VISITOR_COOKIE = "unieval_visitor"


def read_only() -> bool:
    return _flag("UNIEVAL_READ_ONLY")


def no_auth() -> bool:
    return _flag("UNIEVAL_NO_AUTH")


def stated_token() -> str | None:
    return os.environ.get("UNIEVAL_TOKEN", "").strip() or None


def roots() -> list[Path]:
    """The server's folders that visitors may choose files from."""
    named = os.environ.get("UNIEVAL_ROOTS", "").split(os.pathsep)
    return [Path(folder).expanduser().resolve() for folder in named if folder]


def cache_bytes() -> int:
    stated = os.environ.get("UNIEVAL_CACHE_MB") or "800"
    if not stated.strip().isdecimal() or not int(stated):
        raise InputError(f"UNIEVAL_CACHE_MB must be a whole number of megabytes, not {stated!r}.")
    return int(stated) * 2**20


def _flag(variable: str) -> bool:
    try:
        return bool(click.BOOL(os.environ.get(variable) or "no"))
    except click.BadParameter:
        raise InputError(f"{variable} must be 1 or 0, not {os.environ[variable]!r}.") from None
