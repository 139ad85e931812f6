"""How many labels are wrong, by kind and in words."""

from dataclasses import dataclass

import pandas as pd

from unieval.analysis.label_issues.blame import LIKELY, SHARES
from unieval.analysis.label_issues.fixes import KIND_TITLES, kinds_of
from unieval.analysis.label_issues.ranking import FEWEST_LABELS
from unieval.core.dataset import Dataset
from unieval.core.words import counted

LIMITS = (
    "This counts only the errors that the model can see. A model that is sure and wrong can pass for wrong "
    "labels, so check each suggestion."
)


@dataclass(frozen=True, eq=False)
class Estimate:
    """`by_kind` has `suspects`, the `likely` ones among them, and the `estimate` from `low` to `high`."""

    by_kind: pd.DataFrame
    sentence: str
    limits: str = LIMITS

    def __repr__(self) -> str:
        return f"{self.sentence}\n{self.by_kind}"


def estimate(suspects: pd.DataFrame, dataset: Dataset) -> Estimate:
    """Of any rows of `rank_suspects`, such as those under a filter or still undecided."""
    counts = suspects.assign(suspects=1, likely=suspects["probability"] >= LIKELY)
    kinds = pd.Index(kinds_of(dataset.task), name="kind")
    table = counts.groupby("kind")[["suspects", "likely", *SHARES]].sum().reindex(kinds, fill_value=0)
    table = table.astype(float).round().astype("Int64")
    if len(dataset.objects) < FEWEST_LABELS:
        table.loc[:, ["likely", *SHARES]] = pd.NA
        return Estimate(table, f"It takes {FEWEST_LABELS} labels to estimate how many are wrong.")
    return Estimate(table, _sentence(table, has_scores=dataset.predictions.score is not None))


def _sentence(table: pd.DataFrame, has_scores: bool) -> str:
    suspects, likely, wrong, low, high = table.sum().tolist()
    if not suspects:
        return "The model speaks against no label."
    listed = f"Only a look can settle the {counted(suspects, 'suspect')}."
    if likely:
        listed = (
            f"Of {counted(suspects, 'suspect')}, {likely:,} "
            f"{'are' if likely > 1 else 'is'} more likely the label's fault than the model's."
        )
    if wrong:
        kinds = [f"{KIND_TITLES[str(kind)].lower()}: {n:,}" for kind, n in table["estimate"].items() if n]
        spread = f" ({low:,} to {high:,})" if low < high else ""
        errors = f"About {counted(wrong, 'label error')}{spread}"
        return f"{errors}. {'; '.join(kinds).capitalize()}. {listed}"
    if not has_scores:
        return f"Without scores, a wrong label cannot be told from a wrong prediction. {listed}"
    unseen = f"As many as {high:,}" if high > 1 else "A few"
    return f"{unseen} labels may be wrong, but this model's own mistakes hide how many. {listed}"
