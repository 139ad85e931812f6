"""The visitor's own order, the explanation of a subset, their views, and the command."""

import json

import lxml.html
import msgspec
import numpy as np
import pytest
from click.testing import CliRunner

import unieval
from tests.subsets.worlds import world
from unieval.analysis.subsets.explanation import explain
from unieval.analysis.subsets.measures import measures_of
from unieval.analysis.subsets.ranking import Ranking, WeightedColumn
from unieval.analysis.subsets.search import findings
from unieval.cli import main
from unieval.core.conditions import Conditions, one_of
from unieval.views.subsets.explanation import explanation
from unieval.views.subsets.ranking import ranking_table
from unieval.views.subsets.summary import top_subsets

HOSTILE = '<img src=x onerror="alert(1)">'


@pytest.fixture(scope="module")
def evaluation():
    def chance(facts):
        return 0.1 + 0.4 * (facts.light == "night") + 0.15 * (facts[HOSTILE] == HOSTILE)

    return world(1, chance, images=900, metadata={HOSTILE: [HOSTILE, "plain", "plain"] * 300})


@pytest.fixture(scope="module")
def rules(evaluation):
    return evaluation.subsets(limit=60)


@pytest.fixture(scope="module")
def measures(evaluation, rules):
    return measures_of(rules, evaluation.variables, evaluation.dataset.task)


def after(*actions):
    ranking = Ranking()
    for action in actions:
        ranking = ranking.after(action)
    return ranking


def listed(ranking, rules, measures):
    return rules.iloc[ranking.ordered(measures, ranking.passing(measures, np.arange(len(rules))))]


def test_a_column_sorts_worst_first_and_inverts_with_missing_values_last(rules, measures):
    for action, is_rising in (("sort", True), ("invert", False)):
        expected = rules.sort_values("recall", ascending=is_rising, kind="stable")
        assert listed(after([action, "recall"]), rules, measures).rule.tolist() == expected.rule.tolist()
        assert np.isnan(expected.recall.iloc[-1])
    assert listed(after(["sort", "is_light"]), rules, measures).rule.iloc[0].count("light: day") == 1


def test_filters_use_the_units_on_screen(rules, measures):
    ranking = after(
        ["filter", {"column": "recall", "high": 60}], ["filter", {"column": "rule", "text": "NIGHT weather"}]
    )
    expected = rules[(rules.recall <= 0.6) & rules.rule.str.contains("night.*weather")]
    assert listed(ranking, rules, measures).rule.tolist() == expected.rule.tolist() != []
    assert ranking.after(["filter", {"column": "recall"}]).after(["filter", {"column": "rule"}]) == Ranking()


def test_combined_columns_rank_by_their_weighted_sum_and_come_apart(rules, measures):
    ranking = after(
        ["combine", "predictions", "precision"], ["weigh", "precision", 9], ["weigh", "predictions", 2]
    )
    assert ranking.groups == ((WeightedColumn("precision", 9), WeightedColumn("predictions", 2)),)

    def scaled(values):
        return ((values - values.min()) / (values.max() - values.min())).fillna(0).astype(float)

    score = 9 * scaled(-rules.precision) + 2 * scaled(rules.predictions)
    assert (np.diff(score[listed(ranking, rules, measures).index]) <= 1e-12).all()
    assert len(ranking.after(["combine", "recall", "predictions"]).groups[0]) == 3
    assert ranking.after(["separate", "predictions"]).groups == ()


def test_a_ranking_of_columns_that_are_gone_falls_away(measures):
    stale = after(
        ["combine", "mean_gone", "rule"], ["invert", "mean_gone"], ["filter", {"column": "x", "low": 1}]
    )
    assert stale.within(measures) == Ranking()


def test_shares_add_up_to_the_gap_and_blame_the_right_condition(evaluation, rules):
    night, fog = one_of("light", "night"), one_of("weather", "fog")
    found = explain(evaluation.distribution, (one_of("class", "cat"), night, fog))
    cats = evaluation.where(one_of("class", "cat"))
    f1 = {some: cats.where(*some).metrics()["f1"] for some in ((), (night,), (fog,), (night, fog))}
    assert (found.value, found.baseline_value) == (f1[night, fog], f1[()])
    assert found.shares[night] == pytest.approx((f1[night,] - f1[()] + f1[night, fog] - f1[fog,]) / 2)
    assert sum(found.shares.values()) == pytest.approx(f1[night, fog] - f1[()])
    assert abs(found.shares[night]) > 4 * abs(found.shares[fog])
    (counts,) = cats.where(night, fog).classes().query("objects > 0").itertuples()
    assert [sum(own.values()) for own, _ in found.outcomes.values()] == [counts.objects, counts.predictions]

    for row in rules.itertuples():
        found = explain(evaluation.distribution, row.conditions)
        assert found.value - found.baseline_value == pytest.approx(row.gap)


def test_views_keep_users_text_as_text_and_send_the_rows_conditions(evaluation, rules, measures):
    conditions = (one_of(HOSTILE, HOSTILE), one_of("light", "night"))
    ranking = after(["filter", {"column": f"is_{HOSTILE}", "text": HOSTILE}], ["combine", "gap", "f1"])
    table = ranking_table(
        rules, measures, ranking, list(measures), np.arange(len(rules)), chosen=rules.conditions[1]
    )
    why = explanation(explain(evaluation.distribution, conditions), evaluation.distribution.where(conditions))
    for markup in (table, why, top_subsets(rules, evaluation.dataset.task)):
        page = lxml.html.fromstring(markup)
        assert HOSTILE in page.text_content() and not page.xpath("//img | //*[@onerror]")
    (chosen,) = lxml.html.fromstring(table).xpath("//tr[@aria-pressed='true']/@data-event")
    assert msgspec.convert(json.loads(chosen)[1], Conditions) == rules.conditions[1]


def test_the_command_prints_the_librarys_findings(samples):
    files = [str(samples / "groceries" / name) for name in ("truth.json", "baseline.json")]
    expected = findings(unieval.evaluate(*files, task="detection").subsets(max_conditions=2))
    arguments = ["subsets", *files, "--task", "detection", "--max-conditions", "2"]

    printed = json.loads(CliRunner().invoke(main, [*arguments, "--json"]).stdout)["subsets"]
    assert [(row["rule"], row["recall"]) for row in printed] == list(
        zip(expected.rule, expected.recall, strict=True)
    )
    assert printed[0]["conditions"] == [{"variable": "scene", "values": ["dark"]}]
    assert "scene: dark" in CliRunner().invoke(main, [*arguments, "--all"]).stdout
    assert "too little to split" in CliRunner().invoke(main, [*arguments, "--min-count", "99999"]).stdout
    assert CliRunner().invoke(main, [*arguments, "--bins", "0"]).exit_code == 2
