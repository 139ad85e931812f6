"""The thin face that the library, the command and the pages all use."""

from unieval.evaluation.core import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
