"""Conditions and shares as a colleague would say them: "3 in 4 objects smaller than 25 pixels"."""

import math
from collections.abc import Sequence

from unieval.analysis.causes.factors import usual_image_area
from unieval.analysis.distribution.columns import Column
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.variables import Variable
from unieval.analysis.wording import number, percent, value_title
from unieval.core.conditions import OBJECTS, PREDICTIONS, Condition, Conditions
from unieval.core.task import Task
from unieval.core.words import counted

ERROR_PLURALS = {
    "location": "loose fits",
    "classification": "wrong classes",
    "duplicate": "duplicates",
    "both": "loose fits of the wrong class",
    "background": "false alarms",
    "missed": "missed objects",
}
_SMALL_NUMBERS = ("no", "one", "two", "three", "four", "five")
_ROUND_ENOUGH = 0.02
_MOST_MISFITS = 0.05  # of those in a range of sizes, if it is told in pixels
# The low end and the high end of a measure.
LOOKS = {
    "brightness": ("dark", "bright"),
    "contrast": ("low-contrast", "high-contrast"),
    "sharpness": ("blurred", "sharp"),
}
# A rule may cut a measure anywhere, so its two sides are only darker or brighter than each other.
_COMPARED = {
    "brightness": ("darker", "brighter"),
    "contrast": ("lower-contrast", "higher-contrast"),
    "sharpness": ("more blurred", "sharper"),
}
_PLACES = {"left": "on the left", "right": "on the right", "top": "at the top", "bottom": "at the bottom"}
_CONCEPT, _COUNT, _IN_IMAGES = "Looks like ", "Number of ", "in images "


def fraction(share: float) -> str:
    """ "3 in 4" or "half of the" where that is close, and otherwise "57% of the"."""
    if share == 1:
        return "all the"
    if abs(share - 0.5) <= _ROUND_ENOUGH:
        return "half of the"
    for whole in (3, 4, 5, 10, 6, 7, 8):
        part = round(share * whole)
        is_plain = whole in (3, 4, 5, 10) or part == 1
        if is_plain and abs(share - part / whole) <= min(_ROUND_ENOUGH, share / 12, (1 - share) / 6):
            return f"{part} in {whole}"
    return f"{rounded(share)} of the"


def rounded(share: float) -> str:
    """A whole percentage, unless that would read as none or all."""
    return percent(share, int(0 < min(share, 1 - share) < 0.01))


def roughly(count: float) -> int:
    """An estimate, to three digits."""
    return round(float(f"{count:.3g}"))


def error_noun(task: Task) -> str:
    return f"wrong {task.noun}" if task.is_dense else "error"


def side_noun(task: Task, side: str) -> str:
    """What one of the "objects", or of the "predictions", is called."""
    return task.noun if side == "objects" else task.predicted_noun


def of_class(name: str, noun: str) -> str:
    """ "“cat” objects". A bare number would run into the one before it."""
    return f"{noun}s of class {name}" if name.isdigit() else f"“{name}” {noun}s"


def few(count: int, noun: str) -> str:
    return f"{_SMALL_NUMBERS[count]} {counted(count, noun).partition(' ')[2]}"


def plain_name(variable: Variable) -> str:
    """One name for an attribute of objects, of predictions and of both."""
    if variable.is_metadata:
        return ""
    return variable.name.removeprefix("true_").removeprefix("predicted_").removeprefix("auto_")


def subject(distribution: Distribution, conditions: Conditions, noun: str) -> str:
    """ "“cat” objects smaller than 25 pixels in images whose light is “night”"."""
    which, others = f"{noun}s", []
    for each in conditions:
        if plain_name(distribution.variables[each.variable]) == "class" and each.values:
            which = of_class(str(each.values[0]), noun)
        else:
            others.append(qualifier(distribution, each, noun, conditions))
    own = _both([each for each in others if not each.startswith(_IN_IMAGES)])
    around = _both([each.removeprefix(_IN_IMAGES) for each in others if each.startswith(_IN_IMAGES)])
    return " ".join(filter(None, [which, own, around and _IN_IMAGES + around]))


def _both(qualifiers: Sequence[str]) -> str:
    """Clauses come last, and share their "that"."""
    clauses = [each.removeprefix("that ") for each in qualifiers if each.startswith("that ")]
    others = " and ".join(each for each in qualifiers if not each.startswith("that "))
    if not clauses:
        return others
    return f"{others}{' and' * ('whose ' in others)} that {' and '.join(clauses)}".strip()


def predicate(distribution: Distribution, condition: Condition, noun: str, rule: Conditions = ()) -> str:
    """What follows "they": "are smaller than 25 pixels", "touch the border"."""
    words = qualifier(distribution, condition, noun, rule)
    if words.startswith("that "):
        return words.removeprefix("that ")
    if words.startswith("of "):  # a size
        return f"measure {words.removeprefix('of ')}"
    if words.startswith("with "):
        return f"have {words.removeprefix('with ')}"
    return f"are {noun}s {words}" if words.startswith("whose ") else f"are {words}"


def qualifier(distribution: Distribution, condition: Condition, noun: str, rule: Conditions = ()) -> str:
    """What follows a plural noun. An attribute with no words of its own is spoken of by its title.

    `rule` is all the conditions of the sentence.
    """
    variable = distribution.variables[condition.variable]
    name, value = plain_name(variable), (condition.values or (None,))[0]
    is_high, is_end = condition.high is None, (condition.low is None) != (condition.high is None)
    in_images = "" if noun == "image" else _IN_IMAGES
    if distribution.dataset.task.is_dense and name in ("size", "cut_off", "horizontal", "vertical"):
        if noun != "region":
            return f"in regions {qualifier(distribution, condition, 'region')}"
        if name == "size":
            return f"that cover {_bounds(condition, variable)} of the image"
    if name == "size" and condition.values is None:
        return _size(distribution, condition, rule)
    if name == "overlap" and is_end:
        if (condition.low or condition.high or 0) < 0.02:
            return "that overlap a neighbour" if is_high else "that stand apart from the others"
        return f"that overlap a neighbour by {_bounds(condition, percent=True)}"
    if name == "aspect" and is_end:
        ratio = condition.low or condition.high or 1
        is_wide = ratio >= 1
        limit = "at least" if is_high == is_wide else "at most"
        shape = "wide as they are tall" if is_wide else "tall as they are wide"
        times = f"{ratio if is_wide else 1 / ratio:.2g} times ".removeprefix("1 times ")
        return f"that are {limit} {times}as {shape}"
    if name == "cut_off":
        return "that touch the border" if value else "that are clear of the border"
    if name in ("horizontal", "vertical"):
        middle = "halfway across" if name == "horizontal" else "halfway up"
        return f"{_PLACES[str(value)]} of the image" if value in _PLACES else f"{middle} the image"
    if name == "objects_in_image":
        things = "regions" if distribution.dataset.task.is_dense else f"{distribution.dataset.task.noun}s"
        return f"{in_images}with {_how_many(condition, things)}"
    if name and variable.title.startswith(_COUNT) and condition.values is None:
        return f"with {_how_many(condition, variable.title.removeprefix(_COUNT))}"
    if name.startswith("with_"):
        return f"{in_images}that {'also show' if value else 'show no'} “{name.removeprefix('with_')}”"
    if name in _COMPARED and is_end:
        look, bounds = _COMPARED[name][is_high], f"({name} {_bounds(condition, variable)})"
        return f"in the {look} images {bounds}" if in_images else f"that are {look} {bounds}"
    if name == "cluster":
        return f"{in_images}that share one look ({value})"
    if name and variable.title.startswith(_CONCEPT) and is_end:
        return f"{in_images}that look {'most' if is_high else 'least'} like {variable.title[len(_CONCEPT) :]}"

    title = variable.title if variable.is_metadata else variable.title[0].lower() + variable.title[1:]
    owner = in_images if variable.subject == "image" else ""
    if isinstance(value, bool):
        return f"{owner}that are {'' if value else 'not '}marked “{title}”"
    if condition.values is None:
        return f"{owner}whose {title} is {_bounds(condition, variable)}"
    spelled = "not given" if value is None else value_title(variable.name, value)
    return f"{owner}whose {title} is {f'“{spelled}”' if isinstance(value, str) else spelled}"


def _bounds(condition: Condition, variable: Variable | None = None, percent: bool = False) -> str:
    low, high = (
        None if end is None else number(end * 100) + "%" if percent else number(end, variable)
        for end in (condition.low, condition.high)
    )
    if low and high:
        return low if low == high else f"{low} to {high}"
    return f"{low} or more" if low else f"{high} or less"


def _how_many(condition: Condition, things: str) -> str:
    return f"{'no' if condition.high == 0 else _bounds(condition).replace('less', 'fewer')} {things}"


def _size(distribution: Distribution, condition: Condition, rule: Conditions) -> str:
    """A size in pixels is the side of a square of that area."""
    area, is_exact = usual_image_area(distribution.dataset)
    if math.isnan(area) or not (is_exact or _holds_in_pixels(distribution, condition, rule, area)):
        return f"that cover {_bounds(condition, distribution.variables[condition.variable])} of the image"
    low, high = (None if end is None else math.sqrt(end * area) for end in (condition.low, condition.high))
    is_exact = is_exact and all(abs(end - round(end)) < 1e-6 for end in (low, high) if end)
    about = "" if is_exact else "about "
    if low is not None and high is not None:
        return f"between {about}{low:,.0f} and {high:,.0f} pixels"
    return (
        f"smaller than {about}{high:,.0f} pixels" if low is None else f"of {about}{low:,.0f} pixels or more"
    )


def _holds_in_pixels(distribution: Distribution, size: Condition, rule: Conditions, area: float) -> bool:
    """Whether a share of the image, and that share of `area` pixels, choose nearly the same members."""
    among = distribution.where(tuple(each for each in rule if each not in (size, OBJECTS, PREDICTIONS)))
    table, images = among.table, among.dataset.images
    sides = {
        "true_size": (table.object, among.objects),
        "predicted_size": (table.prediction, among.predictions),
    }
    for name, (member, rows) in sides.items():
        if size.variable in ("size", name):
            shares = among.variables[name].source.take(member[rows])
            in_pixels = Column(shares.values * (images.width * images.height)[table.image[rows]] / area)
            meant = shares.meets(size)
            if (meant != in_pixels.meets(size)).sum() > _MOST_MISFITS * meant.sum():
                return False
    return True


def pixel_range(distribution: Distribution, condition: Condition) -> str:
    """A closed range of sizes, such as "17–23 px"; empty unless the images are all of one size."""
    area, is_exact = usual_image_area(distribution.dataset)
    low, high = (math.sqrt((end or 0) * area) for end in (condition.low, condition.high))
    return f"{low:,.0f}–{high:,.0f} px" if is_exact else ""


def exact_size(distribution: Distribution, conditions: Conditions) -> str:
    """The real bound of a size that a sentence gives roughly; else empty."""
    for each in () if distribution.dataset.task.is_dense else conditions:
        variable = distribution.variables[each.variable]
        if plain_name(variable) == "size" and "about" in _size(distribution, each, conditions):
            return f"The exact size: {_bounds(each, variable)}{' of the image' * (variable.unit == 'share')}."
    return ""
