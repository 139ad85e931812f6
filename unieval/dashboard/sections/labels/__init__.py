"""The Labels page: suggested fixes, edits by hand, and what they add up to."""
