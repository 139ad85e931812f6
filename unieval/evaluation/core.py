"""`Evaluation`: one model's results, and all that can be asked of them."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unieval.core.progress import Progress, silent
from unieval.evaluation.improvements import Improvements

if TYPE_CHECKING:
    pass


class Evaluation(Improvements):
    """One model's results at one pair of thresholds, under some conditions.

    `unieval.evaluate` makes it. It never changes: `at` and `where` return a new one. Everything is counted
    from its `pairs`. A pair is one prediction with its object, if it has one, or one missed object.

    Examples
    --------
    >>> ev = unieval.evaluate("truth.json", "baseline.json")
    >>> ev.outcomes()["missed"]
    595
    """

    def save_predictions(self, path: str | PathLike[str]) -> Path:
        """Write the predictions of the chosen images and classes, however unsure.

        Parameters
        ----------
        path
            A .json file for COCO results; for classification, a .csv.

        Returns
        -------
        Path
            Of the file.

        Examples
        --------
        >>> ev = unieval.evaluate("truth.json", "baseline.json")
        >>> ev.remedied("duplicates").save_predictions("suppressed.json").name
        'suppressed.json'
        """
        from unieval.export.predictions import save_predictions

        return save_predictions(self.distribution, path)

    def export(self, path: str | PathLike[str]) -> Path:
        """Write the selected pairs to a .csv, or the labels of their images to a COCO .json."""
        from unieval.export.selection import export

        return export(self.distribution, path)

    def report(
        self,
        path: str | PathLike[str],
        *,
        name: str = "Model",
        others: Mapping[str, "Evaluation"] | None = None,
        brief: bool = False,
        precision: float | None = None,
        shared_images: bool = False,
        progress: Progress = silent,
    ) -> Path:
        """Write one self-contained HTML file.

        Parameters
        ----------
        path
            Where to write it. It ends in .html.
        name
            What the report calls this model.
        others
            Models to compare with this one, by name.
        brief
            Write one A4 page in everyday words instead. Of more than two models, it is about the latest and
            the best of the earlier ones.
        precision
            Put each model at the threshold that promises this precision.
        shared_images, progress
            As for `compare`.

        Returns
        -------
        Path
            The file that was written.
        """
        from unieval.evaluation.reports import write_report

        how: dict[str, Any] = {"brief": brief, "precision": precision, "shared_images": shared_images}
        return write_report(path, self, name, others or {}, progress=progress, **how)
