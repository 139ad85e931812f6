"""`Diagnostics`: the part of an `Evaluation` that says where and why it fails.

Each method imports its work on first use: most scripts only want the numbers.
"""

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from unieval.core.progress import Progress, silent
from unieval.evaluation.results import Results

if TYPE_CHECKING:
    from unieval.analysis.causes.diagnosis import Diagnosis
    from unieval.analysis.findings import Finding
    from unieval.evaluation.grid import PictureGrid
    from unieval.evaluation.matrix import Matrix


class Diagnostics(Results):
    def matrix(self, mode: str = "confusion", **options: Any) -> "Matrix":
        """True against predicted class.

        Parameters
        ----------
        mode
            "confusion", or for shapes also "size" or "direction".
        **options
            How to draw it: `share`, `order`, `transpose`, `all_pairs`, `pinned` and `opened`.

        Returns
        -------
        Matrix
            It has `counts`, `to_csv` and `to_svg`, and draws in a notebook.

        Examples
        --------
        >>> int(ev.matrix().counts["(missed)"].sum())
        595
        """
        from unieval.evaluation.matrix import matrix

        return matrix(self.distribution, mode, **options)

    def subsets(self, **options: Any) -> pd.DataFrame:
        """The rules under which the model does worst.

        Parameters
        ----------
        **options
            `attributes` names the variables to build rules from. `bins`, `max_conditions`, `min_count`,
            `min_share` and `limit` bound the search.

        Returns
        -------
        DataFrame
            A row a rule: the causes, then the others in rank order. Its `conditions` select it.

        Examples
        --------
        >>> worst = ev.subsets(attributes=["scene"]).iloc[0]
        >>> ev.where(*worst["conditions"]).metrics()["recall"] < ev.metrics()["recall"]
        True
        """
        return self.diagnosis(**options).rules.copy()

    def causes(self, **options: Any) -> pd.DataFrame:
        """What still predicts errors once the class and the stronger causes are allowed for, strongest first.

        Parameters
        ----------
        **options
            As for `subsets`.

        Returns
        -------
        DataFrame
            A row for each cause: its `rule`, its `side` ("objects" or "predictions") and its `attributes`;
            how many it holds (`count`); the share that is right (`observed`), and the share that their
            classes and the stronger causes predict (`expected`); `excess_errors`; and `conditions`.
        """
        return self.diagnosis(**options).cause_table()

    def signatures(self, **options: Any) -> pd.DataFrame:
        """What most errors of one type share and the correct pairs do not, beyond the causes."""
        return self.diagnosis(**options).signature_table()

    def diagnosis(self, *, progress: Progress = silent, **options: Any) -> "Diagnosis":
        """The one search behind `subsets`, `causes`, `signatures` and `findings`.

        The default one is kept, and so is the last with other options.
        """
        from unieval.evaluation.subsets import diagnosis, search_options

        kept = "_other_diagnosis" if options else "_diagnosis"
        if options or kept not in vars(self):
            search = search_options(self.distribution, options.pop("attributes", None), options, progress)
            progress("Finding subsets", 0.5)
            vars(self)[kept] = diagnosis(self.distribution, self.key, *search)
        return vars(self)[kept]

    def slices(self, slices: str | PathLike[str] | Mapping[str, Any]) -> pd.DataFrame:
        """By slice, after "Everything": its counts, and each metric with its 95% `_low` and `_high`.

        Args:
            slices: A gates file, or conditions by name, as in `{"night": {"scene": "dark"}}`.
        """
        from unieval.evaluation.slices import slice_table

        return slice_table(self.distribution, slices)

    def findings(self) -> list["Finding"]:
        """What stands out: each one's `kind`, `sentence` and `evidence`, and `conditions` for its `count`."""
        from unieval.analysis.findings import findings

        return findings(self.distribution, self.diagnosis(), self.error_costs())

    def angle_errors(self) -> pd.DataFrame:
        """For oriented boxes: the angle's error in degrees, by the object's shape and its own angle."""
        from unieval.analysis.distribution.angles import angle_errors

        return angle_errors(self.distribution)

    def point_errors(self) -> pd.DataFrame:
        """For keypoints: how often each is good, slightly off, left for right, on another object or lost."""
        from unieval.analysis.distribution.points import point_errors

        return point_errors(self.distribution)

    def grid(self, **options: Any) -> "PictureGrid":
        """The pairs as tiles, look-alikes together.

        Parameters
        ----------
        **options
            `tiles` (144), `columns`, `order` ("similarity", or a ranking such as "confidence"), a ranking's
            `page`, `outlines` and `seed`.

        Returns
        -------
        PictureGrid
            It has `cells`, `zoom` and `export`, and draws in a notebook.

        Examples
        --------
        >>> len(ev.grid(tiles=12, order="confidence").cells)
        12
        """
        from unieval.evaluation.grid import grid

        return grid(self.distribution, **options)
