"""Where a model is worse than its baseline, or better: a table for objects, and one for predictions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from unieval.analysis import wording
from unieval.analysis.comparison.subsets import added_errors, leading
from unieval.analysis.comparison.verdict import Names
from unieval.analysis.metrics import METRICS
from unieval.core.task import Task
from unieval.core.words import counted
from unieval.views.common.markup import NOTHING, Markup, empty, join, tag
from unieval.views.common.table import Header, Row, bar, unfolder
from unieval.views.comparison.differences import COLOURS, MOST_ROWS, differences_table, name_titles
from unieval.views.subsets.summary import standing_tag

_FEW_RULES = 5
Rule = Mapping[Any, Any]


def subset_tables(rules: pd.DataFrame, names: Names, task: Task, sends: bool = True) -> Markup:
    """From `Comparison.subsets`. A row sends its side and its conditions."""
    rules = rules.assign(added=added_errors(rules))
    tables = [
        _Table(part, str(side), names, task.noun, sends).markup()
        for side, part in rules.groupby("side", sort=False)
    ]
    return join(tables) or empty("There is too little data to look for subsets.")


def evidence(rule: Rule, way: str) -> str:
    if rule["significant"]:
        return f"{way.capitalize()} than the rest"
    return f"Clearly {way}" if rule["clear"] else "Could be chance"


@dataclass(frozen=True, eq=False)
class _Table:
    rules: pd.DataFrame
    side: str
    names: Names
    noun: str
    sends: bool

    @property
    def way(self) -> str:
        return self.rules.attrs["direction"]

    def markup(self) -> Markup:
        clear = leading(self.rules)
        shown = clear.head(MOST_ROWS)
        if clear.empty:
            shown = self.rules[self.rules["folded_under"].isna() & (self.rules["added"] > 0)].head(_FEW_RULES)
        finding = tag("p", self._finding(clear, len(shown)))
        if shown.empty:
            return tag("div.regressions", finding, data_side=self.side)
        folded: dict[str, list[Rule]] = {}
        for rule in self.rules[self.rules["clear" if len(clear) else "added"] > 0].to_dict("records"):
            folded.setdefault(rule["folded_under"], []).append(rule)
        most = max(self.rules["added"].max(), 1)
        rows = [self._row(rule, most, folded.get(rule["rule"], [])) for rule in shown.to_dict("records")]
        table = differences_table(self._headers(), rows, len(clear))
        return tag("div.regressions", finding, table, data_side=self.side)

    def _finding(self, clear: pd.DataFrame, shown: int) -> str:
        what = f"On {self.noun}s" if self.side == "objects" else "On wrong predictions"
        claim = f"{what}, {self.names[1]} is clearly {self.way} in"
        if clear.empty:
            return f"{claim} no subset." + " These change most, but it could be chance." * bool(shown)
        standing_out, found = int(clear["significant"].sum()), f"{claim} {counted(len(clear), 'subset')}."
        change = "loss" if self.way == "worse" else "gain"
        if not standing_out:
            return f"{found} The {change} there may be no larger than elsewhere."
        where = "there" if standing_out == len(clear) else f"in {standing_out:,} of them"
        return f"{found} The {change} {where} is larger than elsewhere."

    def _headers(self) -> list[Header]:
        is_worse, by_model = self.way == "worse", zip(name_titles(self.names), self.names, strict=True)
        if self.side == "objects":
            numbers = [
                Header(f"{self.noun.capitalize()}s"),
                *(Header(title, f"The share of these that {name} gets right.") for title, name in by_model),
                Header("Broken", "Right before, wrong now."),
                Header("Fixed", "Wrong before, right now."),
                Header("Lost", "Broken minus fixed.")
                if is_worse
                else Header("Gained", "Fixed minus broken."),
            ]
        else:
            help = "that are not correct: false alarms, duplicates, loose fits and wrong classes"
            help = help if self.noun == "object" else "that name this class wrongly"
            numbers = [Header(title, f"The predictions of {name} {help}.") for title, name in by_model]
            numbers.append(Header("More wrong" if is_worse else "Fewer wrong"))
        return [
            Header("Subset"),
            *numbers,
            Header(
                "Evidence",
                f"Clearly {self.way}: the change is larger than chance allows among this many subsets.\n"
                f"{self.way.capitalize()} than the rest: it is also larger than in each broader subset.",
            ),
        ]

    def _row(self, rule: Rule, most: int, folded: list[Rule]) -> Row:
        if self.side == "objects":
            numbers = [f"{rule['objects']:,}", *(wording.percent(rule[f"recall_{each}"]) for each in "ab")]
            numbers += [f"{rule['broken']:,}", f"{rule['fixed']:,}"]
        else:
            numbers = [f"{rule[f'errors_{each}']:,}" for each in "ab"]
        more = unfolder(f"{len(folded):,} related") if folded else ""
        weight = "stands-out" if rule["significant"] else "" if rule["clear"] else "muted"
        colour = COLOURS[self.way if rule["clear"] else "unclear"]
        cells = [
            tag("span.rule", rule["rule"]) + more,
            *numbers,
            bar(f"{rule['added']:,}".replace("-", "−"), rule["added"] / most, colour),
            tag(f"span.evidence.{weight}", evidence(rule, self.way))
            + standing_tag(rule)
            + self._class_verdict(rule["class_verdict"]),
        ]
        sent = [self.side, rule["conditions"]] if self.sends else None
        return Row(cells, sent, folded=[self._row(each, most, []) for each in folded])

    def _class_verdict(self, way: str | None) -> Markup:
        """What the table of classes says of a rule that is a whole class."""
        if way is None:
            return NOTHING
        metric = METRICS[self.rules.attrs["class_metric"]].title
        words = "no clear change" if way == "unclear" else f"clearly {way}"
        return tag(f"small.change.{way}", f"{metric}: {words}", style=f"--tone:{COLOURS[way]}")
