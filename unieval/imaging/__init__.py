"""Pixels: crops, their features, and their place in the grid."""
