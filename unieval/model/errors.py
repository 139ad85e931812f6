"""The errors that a user can act on."""

from collections.abc import Sequence


class InputError(ValueError):
    """Bad input. The message names the file, the record, the cause and the way out."""


class AmbiguousInput(InputError):
    """Input with several plausible readings. Setting the reading option `option` settles it."""

    def __init__(self, message: str, option: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option = option
        self.choices = tuple(choices)
