"""Turns the files that users bring into a dataset: any truth format with any prediction format."""

from unieval.readers.boxes import BOX_FORMATS
from unieval.readers.read import read
from unieval.readers.sources import Files
from unieval.readers.tables import COLUMN_ROLES

__all__ = ["BOX_FORMATS", "COLUMN_ROLES", "Files", "read"]
