"""An answer to a doubt about the files, as the options that give it, for a script or for a shell."""

import json
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Options = Mapping[str, Any]
Spelling = Callable[[Options], str]


@dataclass(frozen=True)
class Answer:
    title: str  # what choosing it says, such as "They are corners"
    options: Options  # keywords of `evaluate`


def as_keywords(options: Options) -> str:
    """Such as box_format="xyxy", columns={"label": "Tier"}."""
    return ", ".join(
        f"{name}={value if isinstance(value, bool) else json.dumps(value, ensure_ascii=False)}"
        for name, value in options.items()
    )


def as_flags(options: Options) -> str:
    """Such as --box-format xyxy --columns label=Tier."""
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            for key, given in value.items():
                for each in given if isinstance(given, list) else [given]:
                    words += [flag, f"{key}={each}"]
        elif isinstance(value, list):
            words += [flag, ",".join(map(str, value))]
        else:
            words += [flag] if value is True else [flag, str(value)]
    return shlex.join(words)


def with_answer(given: Options, answer: Options) -> dict[str, Any]:
    """Options with an answer added. A mapping, such as `columns`, keeps its other entries."""
    merged = dict(given)
    for name, value in answer.items():
        before = given.get(name)
        if isinstance(value, Mapping) and before:
            value = {**before, **value}
            if isinstance(value.get("metadata"), list) and before.get("metadata"):
                earlier = before["metadata"]
                earlier = [earlier] if isinstance(earlier, str) else earlier
                value["metadata"] = list(dict.fromkeys([*earlier, *value["metadata"]]))
        merged[name] = value
    return merged
