"""The gates file: named slices, and what a model must reach on them."""

import json
import re
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import msgspec

from unieval.core.errors import InputError, located
from unieval.core.slices import read_slice, write_slice
from unieval.core.threshold import Threshold

MIN_LOSS = 0.01
_Drop = Annotated[float, msgspec.Meta(ge=0)]
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
_NOT_NAN = msgspec.Meta(ge=-1e300)


class Gate(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    slice: str | None = None  # None for everything
    metric: str
    min: Annotated[float, _NOT_NAN] | None = None
    max: Annotated[float, _NOT_NAN] | None = None
    max_drop: _Drop | None = None  # against the baseline; a rise, where lower is better

    def __post_init__(self) -> None:
        if self.min is None and self.max is None and self.max_drop is None:
            raise InputError("A gate needs min, max or max_drop")


class Gates(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    slices: dict[str, Any] = {}  # once read, each one's conditions
    gates: tuple[Gate, ...] = msgspec.field(default=(), name="gate")
    min_loss: _Share = MIN_LOSS  # the smallest clear loss that fails
    confidence: _Share | None = None
    class_confidence: dict[str, _Share] = {}
    baseline_confidence: _Share | None = None
    baseline_class_confidence: dict[str, _Share] = {}

    @property
    def threshold(self) -> Threshold:
        return Threshold(self.confidence).changed_to(self.class_confidence)

    @property
    def baseline_threshold(self) -> Threshold:
        """The model's, unless it has one of its own."""
        own = Threshold(self.baseline_confidence).changed_to(self.baseline_class_confidence)
        return self.threshold if own == Threshold() else own

    def to_toml(self) -> str:
        usual, given = msgspec.structs.asdict(Gates()), msgspec.structs.asdict(self)
        top = {
            key: value
            for key, value in given.items()
            if key not in ("slices", "gates") and value != usual[key]
        }
        return "\n".join(
            filter(None, [_lines(top), f"[slices]\n{self._slice_lines()}", *self._gate_tables()])
        )

    def added_to(self, text: str) -> str:
        """A valid file with these slices and gates too. Its comments stay, if it has a `[slices]` line."""
        before = parse_gates(text, "The gates")
        both = msgspec.structs.replace(
            before, slices=before.slices | self.slices, gates=before.gates + self.gates
        )
        header = re.search(r"^[ \t]*\[slices\].*\n", text + "\n", re.MULTILINE)
        if header is None and before.slices:
            return both.to_toml()
        head, tail = (
            (header.string[: header.end()], text[header.end() :]) if header else (f"{text}\n[slices]\n", "")
        )
        return "\n".join([f"{head}{self._slice_lines()}{tail}".rstrip() + "\n", *self._gate_tables()])

    def _slice_lines(self) -> str:
        return _lines({name: write_slice(each) for name, each in self.slices.items()})

    def _gate_tables(self) -> list[str]:
        return ["[[gate]]\n" + _lines(msgspec.to_builtins(gate)) for gate in self.gates]


GatesSource = str | PathLike[str] | Mapping[str, Any] | Gates


def read_gates(source: GatesSource) -> Gates:
    """From a file's path, or from a dict laid out as the file is."""
    if isinstance(source, Gates):
        return source
    if isinstance(source, Mapping):
        return _checked(source, "The gates")
    if not isinstance(source, str | PathLike):
        raise InputError(f"The gates are the path of a TOML file, or a dict, not {source!r}.")
    try:
        return parse_gates(Path(source).expanduser().read_text("utf-8-sig"), str(source))
    except OSError as error:
        raise InputError(f"Could not read {source}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{source} is not UTF-8 text. Save it as that.") from None


def parse_gates(text: str, name: str) -> Gates:
    try:
        return _checked(tomllib.loads(text), name)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{name} is not valid TOML: {error}.") from None


def _checked(written: Mapping[str, Any], name: str) -> Gates:
    try:
        # The library's callers often have NumPy's numbers.
        limits = msgspec.to_builtins({**written, "slices": {}}, enc_hook=float)
        gates = msgspec.convert(limits | {"slices": written.get("slices", {})}, Gates)
    except (msgspec.ValidationError, TypeError) as error:
        cause = re.sub(r"`\$\.gate\[(\d+)\]\.?(.*)`", lambda at: f"gate {int(at[1]) + 1} {at[2]}", str(error))
        raise InputError(
            f"{name}: {cause.strip()}. It has [slices], min_loss, confidence, class_confidence, and for each "
            "[[gate]] a metric with slice, min, max or max_drop."
        ) from None
    slices = {}
    for slice_name, conditions in gates.slices.items():
        with located(f"{name}, slice “{slice_name}”"):
            slices[slice_name] = read_slice(conditions)
    return msgspec.structs.replace(gates, slices=slices)


def _lines(table: Mapping[str, Any]) -> str:
    return "".join(f"{_entry(key, value)}\n" for key, value in table.items())


def _entry(key: str, value: Any) -> str:
    return f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _inline(key)} = {_inline(value)}"


def _inline(value: Any) -> str:
    match value:
        case Mapping():
            return f"{{ {', '.join(_entry(*each) for each in value.items())} }}"
        case list():
            return f"[{', '.join(map(_inline, value))}]"
        case float():
            return str(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
