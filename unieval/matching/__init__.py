"""Predictions against objects: overlaps, COCO's rule, partners and the pair table."""
