from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

import unieval
from tests.grid.photos import BLUE, GREEN, RED, YELLOW, dataset_of, evaluation_of, photo, saved
from tests.scenes import coco_files
from unieval.core.dataset import Embeddings
from unieval.evaluation import Evaluation
from unieval.geometry.boxes import Boxes
from unieval.imaging import semantic
from unieval.imaging.grid import Plan, lay_out, zoom
from unieval.imaging.layout import arrange, assign, cell_places, to_plane
from unieval.imaging.likeness import pair_features
from unieval.imaging.sampling import sample


@pytest.fixture(scope="module")
def fashion(samples):
    folder = samples / "fashion"
    return unieval.evaluate(folder / "truth.csv", folder / "cnn.csv", images=folder / "images.zip")


def neighbours(points, count=10):
    return NearestNeighbors(n_neighbors=count).fit(points).kneighbors(return_distance=False)


def kept(features, points):
    pairs = zip(neighbours(features), neighbours(points), strict=True)
    return np.mean([len(set(a) & set(b)) / len(a) for a, b in pairs])


def agreement(cells, values):
    """The share of adjacent tiles that have the same value."""
    board = (
        cells.assign(value=np.asarray(values)).pivot(index="row", columns="column", values="value").to_numpy()
    )
    return np.mean([*(board[1:] == board[:-1]).ravel(), *(board[:, 1:] == board[:, :-1]).ravel()])


def image_numbers(cells):
    return np.array([int(name.split(".")[0]) for name in cells.image])


def four_colours(count, seed=0):
    rng = np.random.default_rng(seed)
    shades = np.array([RED, GREEN, BLUE, YELLOW])[np.arange(count) % 4] + rng.integers(-14, 14, (count, 3))
    return [saved(photo(tuple(shade.tolist()))) for shade in shades]


def test_as_many_neighbours_are_kept_as_by_default_tsne(fashion):
    features = pair_features(fashion.distribution.table, np.arange(0, 2000, 5), 32)
    with threadpool_limits(1):
        ours, default = to_plane(features), TSNE(random_state=0).fit_transform(features)
    assert kept(features, ours) > kept(features, default) - 0.02


def test_the_assignment_is_the_best_of_all():
    points = np.random.default_rng(1).normal(size=(6, 2))
    cells = cell_places(6, 3)
    moved = points / points.std(0) * cells.std(0)
    best = min(permutations(range(6)), key=lambda order: ((moved[list(order)] - cells) ** 2).sum())
    assert assign(points, 3).tolist() == list(best)


@settings(max_examples=40)
@given(st.integers(0, 30), st.integers(1, 8), st.integers(1, 3), st.sampled_from([1, 2, 1000]))
def test_every_point_gets_one_cell(count, columns, dimensions, distinct):
    features = np.random.default_rng(count).integers(distinct, size=(count, dimensions)).astype(float)
    assert sorted(arrange(features, columns)) == list(range(count))


def test_look_alikes_lie_together(fashion):
    # One layout swings by 0.06 with the processor's rounding alone.
    layouts = [fashion.grid(seed=seed).cells for seed in range(12)]
    assert np.mean([agreement(cells, cells.true_class) for cells in layouts]) > 0.4  # by chance, 0.1
    layouts = [evaluation_of(four_colours(64, seed)).grid(columns=8).cells for seed in range(12)]
    assert np.mean([agreement(cells, image_numbers(cells) % 4) for cells in layouts]) > 0.75


@pytest.mark.parametrize("per", ["image", "object"])
def test_embeddings_win_over_pictures(per):
    half = np.arange(64) // 32
    values = half[:, None] + np.random.default_rng(0).normal(0, 0.05, (64, 5))
    cells = evaluation_of(four_colours(64), embeddings=Embeddings(values, per)).grid(columns=8).cells
    assert agreement(cells, half[image_numbers(cells)]) > 0.85
    assert agreement(cells, image_numbers(cells) % 4) < 0.4


def test_false_alarms_have_no_object_embedding_and_still_get_cells():
    dataset = dataset_of(four_colours(16), embeddings=Embeddings(np.eye(16), "object"))
    astray = dataset.predictions.box + np.outer(np.arange(16) % 2, (70, 0, 0, 0))
    dataset = replace(dataset, predictions=replace(dataset.predictions, shapes=Boxes.of(astray)))
    outcomes = Evaluation.of(dataset, confidence=0).grid().cells.outcome.value_counts()
    assert outcomes[outcomes > 0].to_dict() == {"correct": 8, "background": 8, "missed": 8}


def test_the_image_text_model_is_used_only_when_asked(monkeypatch):
    def warmth(pictures, origins):
        return np.array(
            [[picture.getpixel((picture.width // 2,) * 2)[0] > 128] for picture in pictures], float
        )

    evaluation = evaluation_of(four_colours(64))
    monkeypatch.setattr(semantic, "embed", None)
    assert len(evaluation.grid()) == 64
    monkeypatch.setattr(semantic, "embed", warmth)
    cells = evaluation.grid(order="meaning", columns=8).cells
    assert agreement(cells, np.isin(image_numbers(cells) % 4, (0, 3))) > 0.85


def test_without_pictures_geometry_decides():
    dataset = dataset_of(None, 64)
    shifts = np.array([(9, 0), (-9, 0), (0, 9), (0, -9)])[np.arange(64) % 4]
    moved = dataset.predictions.box + np.pad(
        shifts + np.random.default_rng(0).random((64, 2)), ((0, 0), (0, 2))
    )
    dataset = replace(dataset, predictions=replace(dataset.predictions, shapes=Boxes.of(moved)))
    cells = Evaluation.of(dataset, confidence=0).grid(columns=8).cells
    assert agreement(cells, cells["shift"]) > 0.75


@pytest.mark.parametrize("count", [0, 1, 2, 3, 7, 50])
@pytest.mark.parametrize("order", ["similarity", "confidence", "images"])
def test_a_few_identical_crops_fill_the_first_cells(count, order):
    names = [f"{at}.png" for at in range(count)]
    grid = evaluation_of([saved(photo())] * 50).where(image=names).grid(order=order)
    assert sorted(grid.cells.image) == sorted(names) and grid.total == count
    places = list(zip(grid.cells.row, grid.cells.column, strict=True))
    assert places == [divmod(at, max(grid.cells.column) + 1) for at in range(count)]
    assert grid._repr_html_().count('<div class="crop ') == count


def test_a_million_members_keep_their_rarest_kinds_in_view():
    labels = np.zeros(1_000_000, np.int32)
    labels[123_456] = 1
    dataset = dataset_of(None, len(labels), labels=labels)
    loose = dataset.predictions.box.copy()
    loose[654_321, 0] += 20
    evaluation = Evaluation.of(
        replace(dataset, predictions=replace(dataset.predictions, shapes=Boxes.of(loose))), confidence=0
    )
    grid = evaluation.grid()
    assert "144 of 1,000,000" in grid._repr_html_()
    assert {"123456.png", "654321.png"} < set(grid.cells.image)
    closer = grid.zoom(rows=(0, 2), columns=(0, 3))
    assert len(closer) == 144 < closer.total < 1_000_000


def test_a_sample_depends_on_its_seed_alone(fashion):
    first, again, other = (fashion.grid(tiles=30, seed=seed).cells for seed in (0, 0, 1))
    assert first.equals(again)
    assert len(set(first.image) & set(other.image)) < 10


@settings(max_examples=30)
@given(coco_files(), st.integers(1, 20))
def test_a_sample_holds_members_only_and_every_outcome_that_fits(files, count):
    distribution = unieval.evaluate(*files, confidence=0).distribution
    members, outcome = distribution.members, distribution.table.outcome
    chosen = sample(distribution.table, members, count, 0)
    assert len(set(chosen) & set(members)) == len(chosen) == min(count, len(members))
    assert len(set(outcome[members])) > count or set(outcome[chosen]) == set(outcome[members])


@settings(max_examples=25)
@given(coco_files(min_predictions=20), st.integers(0, 1))
def test_the_regions_of_a_grid_share_out_its_members(files, last_left):
    distribution = unieval.evaluate(*files, confidence=0).distribution
    grid = lay_out(distribution.table, distribution.members, Plan(3, 3))
    regions = [each for each in [(0, 0, 9, last_left), (0, last_left + 1, 9, 9)] if grid.within(each).any()]
    parts = [zoom(distribution.table, grid, region) for region in regions]
    assert sorted(row for part in parts for row in part.members) == distribution.members.tolist()
    for region, part in zip(regions, parts, strict=True):
        assert set(grid.rows[grid.within(region)]) <= set(part.rows) <= set(part.members)
        assert len(set(part.rows)) == len(part.rows) == min(3, part.total)


def test_a_zoom_brings_in_look_alikes():
    grid = evaluation_of(four_colours(200)).grid(tiles=36, columns=6)
    corner = grid.cells.query("row <= 1 and column <= 1")
    closer = grid.zoom(rows=(0, 1), columns=(0, 1))
    assert len(closer) > len(corner)
    assert set(image_numbers(closer.cells) % 4) == set(image_numbers(corner) % 4) != {0, 1, 2, 3}


def test_a_zoom_keeps_the_arrangement(fashion):
    grid = fashion.grid()
    both = grid.cells.merge(grid.zoom(rows=(2, 6), columns=(4, 11)).cells, on="image")
    assert len(both) == 40
    assert both.row_x.corr(both.row_y) > 0.75 and both.column_x.corr(both.column_y) > 0.75


@settings(max_examples=25)
@given(coco_files(), st.sampled_from(["confidence", "low_confidence", "iou", "low_iou"]))
def test_the_pages_of_a_ranking_equal_a_sort(files, order):
    evaluation = unieval.evaluate(*files, confidence=0)
    pairs = evaluation.pairs.query("outcome != 'ignored'")
    expected = pairs.sort_values(order.removeprefix("low_"), ascending=order.startswith("low"), kind="stable")
    distribution, plan = evaluation.distribution, Plan(7, 4, order)
    pages = [
        lay_out(distribution.table, distribution.members, plan, page) for page in range(-(-len(pairs) // 7))
    ]
    assert [row for page in pages for row in page.rows] == expected.index.tolist()


@settings(max_examples=25)
@given(coco_files())
def test_whole_images_come_worst_first(files):
    evaluation = unieval.evaluate(*files, confidence=0)
    pairs = evaluation.pairs.query("outcome != 'ignored'")
    errors = (pairs.outcome != "correct").groupby(pairs.image, observed=True).sum()
    cells = evaluation.grid(order="images").cells
    assert [errors[name] for name in cells.image] == sorted(errors, reverse=True)
    assert [outcome != "correct" for outcome in cells.outcome] == [errors[name] > 0 for name in cells.image]


@pytest.mark.parametrize("options", [{"tiles": 0}, {"tiles": 901}, {"columns": 0}, {"order": "iou"}])
def test_impossible_options_are_named(fashion, options):
    with pytest.raises(unieval.InputError, match=next(iter(options))):
        fashion.grid(**options)
