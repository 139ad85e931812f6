"""What is worked out from a dataset that the cache knows, such as its matches, is kept beside it."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar
from weakref import WeakKeyDictionary

Result = TypeVar("Result")
Steps = tuple[str, ...]  # from the reading to a result


class Source(Protocol):
    """One reading of some files. It keeps no dataset alive."""

    def get(self, steps: Steps, outside: Sequence[Any]) -> Any:
        """None if it is not in the cache."""

    def put(self, steps: Steps, value: Any, outside: Sequence[Any]) -> None: ...


# By identity, so a dataset that has been changed in any way, which makes another, has none.
_lineage: WeakKeyDictionary[Any, tuple[Source, Steps]] = WeakKeyDictionary()


def comes_from(value: Any, source: Source) -> None:
    _lineage[value] = source, ()


def follows(value: Any, parent: Any, step: str) -> None:
    """Say that `value` depends on nothing but `parent` and the words of `step`."""
    if lineage := _lineage.get(parent):
        _lineage[value] = lineage[0], (*lineage[1], step)


def derived(parent: Any, step: str, compute: Callable[[], Result], outside: Sequence[Any]) -> Result:
    """`compute()`, which depends on nothing but `parent` and `step`. It may refer to what is in `outside`."""
    if (lineage := _lineage.get(parent)) is None:
        return compute()
    source, steps = lineage[0], (*lineage[1], step)
    if (value := source.get(steps, outside)) is None:
        source.put(steps, value := compute(), outside)
    return value
