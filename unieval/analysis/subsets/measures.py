"""The columns that rules can be ranked by, each with its words and its unit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from unieval.analysis import wording
from unieval.analysis.distribution.variables import Variable, Variables
from unieval.analysis.metrics import METRICS, RATES
from unieval.analysis.subsets.weak import MEAN
from unieval.core.task import Task

EXCESS_HELP = (
    "How many fewer errors there would be, in recall and precision together, if it did as well as its class, "
    "or else as the whole. A finding on the Overview counts only one of the two."
)


@dataclass(frozen=True, eq=False)
class Measure:
    name: str
    title: str
    help: str
    values: np.ndarray  # one a rule: floats, or text
    spell: Callable[[float], str] | None = None  # None for text
    high_first: bool = False
    scale: float = 1  # from a value to the number on screen

    @property
    def is_text(self) -> bool:
        return self.spell is None

    def words(self, row: int) -> str:
        value = self.values[row]
        if self.spell is None:
            return value
        return wording.NOT_APPLICABLE if np.isnan(value) else self.spell(value)


def whole_number(value: float) -> str:
    return f"{round(value):,}".replace("-", "−")


def measures_of(rules: pd.DataFrame, variables: Variables, task: Task) -> dict[str, Measure]:
    """Each sorts the worst, or the most, first."""

    def numbers(name: str) -> np.ndarray:
        return rules[name].to_numpy(float, na_value=np.nan)

    def count(name: str, title: str, help: str) -> Measure:
        return Measure(name, title, help, numbers(name), whole_number, high_first=True)

    def mean(variable: Variable) -> Measure:
        name, spell = MEAN + variable.name, partial(wording.number, variable=variable)
        help = f"The mean in the subset. {variable.help}"
        title = variable.title if variable.is_metadata else variable.title[:1].lower() + variable.title[1:]
        return Measure(
            name, f"Mean {title}", help, numbers(name), spell, scale=100 if variable.unit == "share" else 1
        )

    noun, predicted = task.noun, task.predicted_noun
    gap_help = "F1 less that of its class, or else of the whole. Recall or precision where it has only one."
    measures = [
        Measure("rule", "Subset", "What its members have in common.", rules["rule"].to_numpy(object)),
        count("excess_errors", "Excess errors", EXCESS_HELP),
        count("objects", f"{noun.capitalize()}s", f"How many {noun}s of the ground truth it holds."),
        count("predictions", f"{predicted.capitalize()}s", f"How many {predicted}s it holds."),
        *(
            Measure(
                name,
                METRICS[name].title,
                METRICS[name].help,
                numbers(name),
                partial(wording.percent, digits=0),
                scale=100,
            )
            for name in RATES
        ),
        Measure("gap", "Gap", gap_help, numbers("gap"), partial(wording.points, signed=True), scale=100),
        *(mean(variables[name.removeprefix(MEAN)]) for name in rules.columns if name.startswith(MEAN)),
        *_discrete(rules, variables),
    ]
    return {measure.name: measure for measure in measures}


def _discrete(rules: pd.DataFrame, variables: Variables) -> list[Measure]:
    """A column of text for each discrete attribute: the value that a rule asks for, if any."""
    whole_of = {half: each for each in variables.values() if each.subject == "either" for half in each.halves}
    columns: dict[Variable, np.ndarray] = {}
    for row, conditions in enumerate(rules["conditions"]):
        for condition in conditions:
            variable = whole_of.get(condition.variable, variables[condition.variable])
            if variable.discrete:
                if variable not in columns:
                    columns[variable] = np.full(len(rules), "", object)
                columns[variable][row] = wording.value_title(variable.name, condition.values[0])
    return [Measure(f"is_{each.name}", each.title, each.help, values) for each, values in columns.items()]
