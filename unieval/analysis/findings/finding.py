"""A finding, and the counts that any kind of it can add."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.findings.phrases import error_noun, few
from unieval.analysis.groups import groups_of
from unieval.core.conditions import Conditions
from unieval.core.outcomes import Outcome

Kind = Literal[
    "unpredicted", "cause", "group", "signature", "class", "confusion", "tendency", "cost", "confidence"
]

_FEW_GROUPS, _MOST_OF_THEM, _ERRORS_A_GROUP = 5, 0.6, 3


@dataclass(frozen=True)
class Finding:
    """`conditions` select exactly `count` pairs, a number that the sentence or the evidence gives."""

    kind: Kind
    sentence: str
    evidence: str
    conditions: Conditions
    count: int
    errors: Conditions = ()  # what tells its errors from the rest of those pairs, unless all are errors
    apart: Conditions = ()  # leaves out the stronger causes, so that its pictures show its own


def examples(distribution: Distribution, conditions: Conditions, count: int) -> np.ndarray:
    """Rows that show a selection: a fair sample of its errors, and of the rest if those run out."""
    rows = np.random.default_rng(0).permutation(distribution.where(conditions).members)
    if (weight := distribution.table.weight) is not None:  # each is as likely as it is large
        rows = rows[np.argsort(np.random.default_rng(0).exponential(1 / weight[rows]))]
    return rows[np.argsort(distribution.table.outcome[rows] == Outcome.CORRECT, kind="stable")[:count]]


def held_back(distribution: Distribution) -> int:
    """How many of the objects the model does get right, but with a confidence below the threshold."""
    table = distribution.table
    return table.count(distribution.objects & (table.held_back(table.object) >= 0))


def concentration(distribution: Distribution, finding: Finding) -> str:
    """Such as "47 of the 64 are in four images."; empty unless a few groups hold most of its errors."""
    errors = distribution.where(finding.conditions + finding.errors)
    table, groups = errors.table, groups_of(errors.table.matches)
    counts = table.count_by(groups.of_image[table.image[errors.rows]], errors.rows)
    running = np.cumsum(-np.sort(-counts))
    needed = int(np.searchsorted(running, _MOST_OF_THEM * len(errors))) + 1
    in_play = np.count_nonzero(np.bincount(groups.of_image[distribution.table.image[distribution.rows]]))
    if needed > min(_FEW_GROUPS, in_play / 4) or running[needed - 1] < _ERRORS_A_GROUP * needed:
        return ""
    held, total = int(running[needed - 1]), len(errors)
    which = f"All {total:,}" if held == total else f"{held:,} of the {total:,}"
    noun = f" {error_noun(table.dataset.task)}s" * bool(finding.errors)
    return f"{which}{noun} are in {few(needed, groups.noun)}."
