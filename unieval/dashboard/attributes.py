"""Variables that a visitor adds to a run's own."""

from unieval.evaluation import Evaluation


def with_visitor_variables(evaluation: Evaluation) -> Evaluation:
    return evaluation
