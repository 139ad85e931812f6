"""See where a classification, detection or segmentation model fails, and why. Start with `evaluate`."""

from importlib import import_module
from typing import TYPE_CHECKING

from unieval import cache as _cache  # noqa: F401  It notes the time before any other source is read.

__version__ = "0.1.0"
__all__ = [
    "Comparison",
    "Condition",
    "Evaluation",
    "Evaluator",
    "InputError",
    "check",
    "compare",
    "evaluate",
    "history",
    "saved_fixes",
    "show",
]
# Imported on first use, so that the command starts at once.
_HOME_OF = {
    "evaluate": "unieval.evaluation",
    "Evaluation": "unieval.evaluation",
    "Evaluator": "unieval.evaluation.evaluator",
    "compare": "unieval.evaluation.comparison",
    "history": "unieval.evaluation.history_api",
    "check": "unieval.evaluation.gates",
    "saved_fixes": "unieval.store.decisions",
    "show": "unieval.evaluation.showing",
    "Condition": "unieval.core.conditions",
    "InputError": "unieval.core.errors",
    "Comparison": "unieval.evaluation.comparison",
}

if TYPE_CHECKING:
    from unieval.core.conditions import Condition
    from unieval.core.errors import InputError
    from unieval.evaluation import Evaluation, evaluate
    from unieval.evaluation.comparison import Comparison, compare
    from unieval.evaluation.evaluator import Evaluator
    from unieval.evaluation.gates import check
    from unieval.evaluation.history_api import history
    from unieval.evaluation.showing import show
    from unieval.store.decisions import saved_fixes
else:

    def __getattr__(name):
        if name not in _HOME_OF:
            raise AttributeError(f"module 'unieval' has no attribute {name!r}")
        return getattr(import_module(_HOME_OF[name]), name)

    def __dir__():
        return [*__all__, "__version__"]
