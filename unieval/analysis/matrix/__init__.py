"""True against predicted class: counted sparsely, then folded along a tree of the classes."""

from unieval.analysis.matrix.confusions import Confusion, most_confused
from unieval.analysis.matrix.options import MatrixOptions

__all__ = ["Confusion", "MatrixOptions", "most_confused"]
