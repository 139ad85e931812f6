"""Limits that the operator states in the environment."""

import os

from unieval.core.errors import InputError


def stated_bytes(variable: str, default_megabytes: int, *, may_be_zero: bool = False) -> int:
    stated = os.environ.get(variable) or str(default_megabytes)
    if not stated.strip().isdecimal() or not (int(stated) or may_be_zero):
        raise InputError(f"{variable} must be a whole number of megabytes, not {stated!r}.")
    return int(stated) * 2**20
