"""From features to cells: t-SNE takes them to the plane, and a linear assignment gives each point a cell."""

import threading
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

_FEWEST_FOR_TSNE = 6
_one_at_a_time = threading.Lock()  # the limit on threads holds for the whole process


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.optimize  # noqa: F401
    import sklearn.manifold  # noqa: F401

    return ThreadpoolController()  # it only sees libraries that are loaded


@cache
def warm_up() -> None:
    """Import scikit-learn in the background, so that the first grid need not wait for it."""
    threading.Thread(target=_load, name="grid warm-up", daemon=True).start()


def _load() -> None:
    with _one_at_a_time:
        _thread_pools()


def arrange(features: np.ndarray, columns: int, like: np.ndarray | None = None) -> np.ndarray:
    """The row of `features` for each cell, in reading order. `like` gives places to stay close to."""
    if len(features) < 2:
        return np.arange(len(features))
    # On problems this small, threads spend longer waiting for each other than working.
    with _one_at_a_time, _thread_pools().limit(limits=1):
        points = _standardised(_on_main_axes(to_plane(features)))
        if len(points) > columns**2:  # the longer spread goes along the grid's longer side
            points = points[:, ::-1]
        return assign(points if like is None else _drawn_towards(points, _standardised(like)), columns)


def to_plane(features: np.ndarray) -> np.ndarray:
    """Equal features get one point, since t-SNE cannot place points that it cannot tell apart."""
    from sklearn.manifold import TSNE

    features = np.ascontiguousarray(features, np.float32)
    as_bytes = features.view(f"V{features.shape[1] * features.itemsize}").ravel()
    _, first, copy_of = np.unique(as_bytes, return_index=True, return_inverse=True)
    distinct = np.pad(features[first] - features[first].mean(axis=0), ((0, 0), (0, 2)))
    if len(distinct) < _FEWEST_FOR_TSNE:
        return _on_main_axes(distinct[copy_of])
    tsne = TSNE(
        perplexity=min(15, (len(distinct) - 1) / 3),
        early_exaggeration=1.5,
        learning_rate=max(len(distinct) / 3, 10),
        angle=0.7,
        # Ends both of its phases at their first check, after 50 steps. With so little exaggeration
        # neighbours have met by then, and the rest only widens the gaps, which the cells close again.
        min_grad_norm=1e9,
        random_state=0,
    )
    return tsne.fit_transform(distinct / np.abs(distinct).max())[copy_of]


def cell_places(count: int, columns: int) -> np.ndarray:
    """(column, row) of the first `count` cells. Only the last row can be short, so there are no holes."""
    return np.column_stack(np.divmod(np.arange(count), columns)[::-1])


def assign(points: np.ndarray, columns: int) -> np.ndarray:
    """The point for each cell, such that the points move least."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    cells = cell_places(len(points), columns)
    spread_out = _standardised(points) * cells.std(axis=0) + cells.mean(axis=0)
    return linear_sum_assignment(cdist(cells, spread_out, "sqeuclidean"))[1]


def _on_main_axes(points: np.ndarray) -> np.ndarray:
    """The two directions in which the points spread most, the wider first."""
    centred = points - points.mean(axis=0)
    return centred @ np.linalg.svd(centred, full_matrices=False).Vh[:2].T


def _standardised(points: np.ndarray) -> np.ndarray:
    spread = points.std(axis=0)
    return (points - points.mean(axis=0)) / np.where(spread > 1e-4 * spread.max(), spread, np.inf)


def _drawn_towards(points: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Turned or mirrored to fit the places best, and then moved half way to them."""
    from scipy.linalg import orthogonal_procrustes

    return (points @ orthogonal_procrustes(points, places)[0] + places) / 2
