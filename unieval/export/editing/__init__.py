"""Changing a part of a file, while the rest keeps its bytes."""
