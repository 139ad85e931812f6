"""`Evaluation`: one model's results, and all that can be asked of them."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unieval.core.progress import Progress, silent
from unieval.evaluation.improvements import Improvements

if TYPE_CHECKING:
    from unieval.evaluation.saving import SavedModel
    from unieval.evaluation.showing import Dashboard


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

    def show(
        self, name: str = "Model", *, height: int = 800, port: int | None = None, browser: bool = True
    ) -> "Dashboard":
        """Open the dashboard at these conditions and thresholds: inline in Jupyter, or else in a browser.

        Parameters
        ----------
        name
            What the pages call this model.
        height, port, browser
            As for `unieval.show`.

        Returns
        -------
        Dashboard
            It has `url`, `close` and `wait`, is a context manager, and ends with this process at the latest.
        """
        from unieval.evaluation.showing import show

        return show({name: self}, height=height, port=port, browser=browser)

    def save(self, name: str, model: str | None = None, *, publish: bool = True) -> "SavedModel":
        """Make a saved run of it, or add it as a model to the run that has this name.

        Parameters
        ----------
        name
            The run's name, or its id. Runs live in UNIEVAL_HOME.
        model
            The model's name, such as "epoch 3". By default "model 1", "model 2" and so on. A name that is
            taken gets a number.
        publish
            Whether a new run is listed to every visitor. Otherwise only its link opens it.

        Returns
        -------
        SavedModel
            The names of the `run` and the `model`, and the run's `id`.

        Raises
        ------
        InputError
            If it is under conditions, or the run has another truth, task or settings.

        Examples
        --------
        >>> ev.save("Groceries in March", "epoch 1").model
        'epoch 1'
        """
        from unieval.evaluation.saving import save

        return save(self, name, model, publish)

    def _repr_html_(self) -> str:
        from unieval.views.notebook.summary import summary

        return summary(self.distribution, self.alerts, self.notes)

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

    def export_tasks(
        self,
        path: str | PathLike[str],
        tool: str,
        *,
        with_labels: bool = False,
        pictures: bool = True,
        image_url: str | None = None,
    ) -> Path:
        """Write the selected pairs' images as tasks, with the predictions on them as pre-annotations.

        Parameters
        ----------
        path
            A new folder or .zip. For the tasks alone, a .xml file for CVAT, or a .json for Label Studio.
        tool
            "cvat" or "label_studio".
        with_labels
            Whether each task also holds its image's current labels.
        pictures
            Whether the pictures come along.
        image_url
            For Label Studio, what comes before each picture's name, such as "s3://bucket/val/".

        Returns
        -------
        Path
            Of the folder or file.

        Examples
        --------
        >>> ev = unieval.evaluate("truth.json", "baseline.json")
        >>> ev.where(outcome="missed").export_tasks("missed.zip", "cvat").name
        'missed.zip'
        """
        from unieval.export.labelling import TaskBatch, save_tasks
        from unieval.export.selection import images_of

        batch = TaskBatch(self.distribution.table, images_of(self.distribution), with_labels, image_url)
        return save_tasks(batch, path, tool, pictures)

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
