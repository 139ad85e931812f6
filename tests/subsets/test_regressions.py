import pytest

import unieval
from tests.subsets.worlds import world
from unieval.analysis.subsets.regressions import regressions
from unieval.analysis.subsets.search import findings

ATTRIBUTES = ("class", "confidence", "light", "weather", "noise 0", "noise 1")


def between(a, b):
    return regressions(a.distribution, b.distribution, ATTRIBUTES)


def found_objects(evaluation):
    distribution = evaluation.distribution
    return set(distribution.table.object[distribution.objects & (distribution.table.outcome == 0)])


@pytest.mark.parametrize("task", ["detection", "classification"])
def test_a_planted_regression_leads_with_exact_counts(task):
    def chance(facts):
        return 0.1 + 0.6 * ((facts.name == "cat") & (facts.light == "night"))

    a, b = (
        world(1, lambda facts: 0.1, task=task, images=1500),
        world(1, chance, task=task, images=1500, model=1),
    )
    rules = between(a, b)
    assert findings(rules).rule.tolist() == ["True class: cat · light: night"]
    for row in rules.head(40).itertuples():
        before, after = (found_objects(each.where(*row.conditions)) for each in (a, b))
        assert row.objects == a.where(*row.conditions).distribution.objects.sum()
        assert (row.broken, row.fixed) == (len(before - after), len(after - before))
        assert (row.recall_a, row.recall_b) == (len(before) / row.objects, len(after) / row.objects)


def test_a_subset_that_only_gains_less_is_no_regression():
    a = world(2, lambda facts: 0.5)
    b = world(2, lambda facts: 0.05 + 0.45 * (facts.light == "night"), model=1)
    assert not between(a, b).significant.any()


def test_equally_good_models_seldom_differ_even_where_both_are_weak():
    def chance(facts):
        return 0.1 + 0.4 * (facts.light == "night")

    pairs = ([world(seed, chance, together=0.8, model=model) for model in (0, 1)] for seed in range(10))
    assert sum(between(*pair).significant.any() for pair in pairs) <= 1


def test_a_model_does_not_regress_from_itself():
    rules = between(world(3), world(3))
    assert len(rules) and not rules[["broken", "fixed", "difference", "significant"]].any(axis=None)


def test_other_truth_is_refused():
    with pytest.raises(unieval.InputError, match="same ground truth"):
        between(world(1), world(2))
