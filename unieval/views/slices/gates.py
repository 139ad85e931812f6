"""The result of checking gates."""

from collections.abc import Sequence

from unieval.core.checks import CheckResult
from unieval.views.common.markup import Markup, tag
from unieval.views.common.palette import GREEN, GREY, VERMILION
from unieval.views.common.table import Row, table, text
from unieval.views.comparison.differences import caveats

_COLOURS = {"passed": GREEN, "failed": VERMILION, "skipped": GREY}


def check_table(check: CheckResult) -> Markup:
    def row(cells: Sequence[str]) -> Row:
        status, *others = cells
        return Row([text(status.capitalize(), _COLOURS[status]), *others])

    in_order = sorted(check.results, key=lambda each: each.status != "failed")
    tone = _COLOURS["passed" if check.passed else "failed"]
    return tag(
        "div.comparison.gate-results",
        tag("div.verdict", tag("h3", check.headline), style=f"--tone:{tone}"),
        caveats(f"Alert: {alert}" for alert in check.alerts),
        table(check.HEADERS, (row(each.cells) for each in in_order)),
        (tag("p.muted", note) for note in check.notes),
    )
