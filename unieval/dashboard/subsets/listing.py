"""From the visitor's choices to the rows and columns that the page lists."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from unieval.analysis.subsets.measures import Measure, measures_of
from unieval.analysis.subsets.ranking import Filter, Ranking
from unieval.analysis.subsets.weak import MEAN
from unieval.dashboard import state
from unieval.dashboard.subsets.mining import mined
from unieval.dashboard.subsets.options import SubsetsOptions
from unieval.evaluation import Evaluation

_FIRST_COLUMNS = ("excess_errors", "objects", "precision", "recall")


@dataclass(frozen=True, eq=False)
class Listing:
    evaluation: Evaluation
    attributes: tuple[str, ...]  # all that could be searched
    rules: pd.DataFrame
    measures: dict[str, Measure]
    ranking: Ranking
    columns: tuple[str, ...]
    rows: np.ndarray

    def frame(self) -> pd.DataFrame:
        return self.rules.iloc[self.rows].drop(columns="conditions")


def listing(evaluation: Evaluation, attributes: tuple[str, ...]) -> Listing:
    options = state.options(SubsetsOptions)
    rules = mined(
        evaluation, tuple(each for each in attributes if each not in options.without), options.settings
    )
    measures = measures_of(rules, evaluation.variables, evaluation.task)
    first_mean = [name for name in (f"{MEAN}size", f"{MEAN}confidence") if name in measures][:1]
    wanted = (*_FIRST_COLUMNS, *first_mean) if options.columns is None else options.columns
    columns = tuple(name for name in dict.fromkeys(wanted) if name in measures and name != "rule")
    ranking = options.ranking.within({name: measures[name] for name in ("rule", *columns)})

    is_listed = np.full(len(rules), True) if options.everything or options.search else _is_distinct(rules)
    rows = Ranking(filters=(Filter("rule", text=options.search),)).passing(
        measures, np.flatnonzero(is_listed)
    )
    rows = ranking.ordered(measures, ranking.passing(measures, rows))
    return Listing(evaluation, attributes, rules, measures, ranking, columns, rows)


def _is_distinct(rules: pd.DataFrame) -> np.ndarray:
    """The findings, then the single conditions that look weak."""
    is_single = np.array(
        [len(each) == 1 and each[0].variable != "confidence" for each in rules["conditions"]], bool
    )
    is_notable = rules["significant"].to_numpy() | (is_single & (rules["excess_errors"].to_numpy() >= 0.5))
    return is_notable & rules["folded_under"].isna().to_numpy()
