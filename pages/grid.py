"""The pictures behind the current selection, at the full width of the page."""

from unieval.dashboard import grid, session

grid.page(session.current().selected)
