"""The matrix as SVG: for the dashboard, the report, notebooks and files."""

from unieval.views.matrix.figure import matrix_html, matrix_svg
from unieval.views.matrix.pairs import confused_pairs

__all__ = ["confused_pairs", "matrix_html", "matrix_svg"]
