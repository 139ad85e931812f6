"""Questions put to the pair table: distributions, metrics, the matrix, subsets and comparisons."""
