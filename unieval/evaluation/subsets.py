"""The search for weak subsets and causes, on the attributes that are worth mining unless others are named."""

from collections.abc import Hashable, Sequence
from typing import Any
from weakref import WeakValueDictionary

from unieval.analysis.causes.diagnosis import Diagnosis, diagnose
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.subsets.settings import SubsetSettings
from unieval.core.errors import check_keywords
from unieval.core.progress import Progress
from unieval.evaluation.attributes import subset_attributes

_held: WeakValueDictionary[Hashable, Diagnosis] = WeakValueDictionary()


def diagnosis(
    distribution: Distribution, key: Hashable, attributes: Sequence[str], settings: SubsetSettings
) -> Diagnosis:
    """No search is repeated while anyone, a page's cache or an evaluation, holds its result.

    `key` is that of the evaluation.
    """
    asked = key, tuple(attributes), settings
    return _held.get(asked) or _held.setdefault(asked, diagnose(distribution, attributes, settings))


def search_options(
    distribution: Distribution, attributes: Sequence[str] | None, settings: dict[str, Any], progress: Progress
) -> tuple[Sequence[str], SubsetSettings]:
    """`settings` are `SubsetSettings`' fields."""
    check_keywords(settings, ["attributes", *SubsetSettings.__struct_fields__], "The search for subsets")
    chosen = SubsetSettings(**settings)
    if attributes is None:
        attributes = subset_attributes(distribution.variables, progress=progress)
    return [attributes] if isinstance(attributes, str) else attributes, chosen
