"""The Subsets page."""

from unieval.dashboard.subsets.mining import mined

__all__ = ["mined"]
