import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path
from PIL import ExifTags, Image
from pycocotools import mask as rle
from pytest import approx

from tests.grid.photos import BOX, GROUND, RED, colour_at, dataset_of, photo, saved
from unieval.geometry.masks import Masks
from unieval.imaging import crops, pictures
from unieval.imaging.crops import Framing, cut, window_round
from unieval.imaging.features import look_alike_features
from unieval.imaging.pictures import open_picture

UNKNOWN = (np.nan, np.nan)


def crop_of(dataset, box=BOX, side=64):
    return cut(dataset, [Framing(0, box, box)], side)[0]


def assert_frames_the_square(crop, colour=RED, ground=GROUND):
    for x, y in [(0.17, 0.17), (0.5, 0.5), (0.83, 0.83)]:
        assert colour_at(crop.pixels, x, y) == approx(colour, abs=12)
    for x, y in [(0.03, 0.5), (0.97, 0.5), (0.5, 0.03), (0.5, 0.97)]:
        assert colour_at(crop.pixels, x, y) == approx(ground, abs=12)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF"])
def test_a_crop_frames_its_object(format):
    assert_frames_the_square(crop_of(dataset_of([saved(photo(), format)])))


def test_cmyk():
    assert_frames_the_square(crop_of(dataset_of([saved(photo().convert("CMYK"), "JPEG")])))


@pytest.mark.parametrize(
    ("kind", "white", "format"),
    [(np.uint8, 255, "PNG"), (np.uint16, 65535, "PNG"), (np.uint16, 4095, "TIFF"), (np.float32, 1, "TIFF")],
)
def test_grey_pictures_of_any_depth_keep_their_levels(kind, white, format):
    levels = np.asarray(photo((60, 60, 60)))[..., 0] / 255 * white
    dataset = dataset_of([saved(Image.fromarray(levels.astype(kind)), format)])
    assert_frames_the_square(crop_of(dataset), (60, 60, 60))


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_black_artwork_shows_on_transparency(mode):
    picture = Image.new("RGBA", (160, 100), (0, 0, 0, 0))
    picture.paste((0, 0, 0, 255), (40, 20, 80, 60))
    assert_frames_the_square(crop_of(dataset_of([saved(picture.convert(mode))])), (0, 0, 0))


def test_a_picture_of_8000_pixels_is_decoded_small():
    box = (2000, 1000, 2000, 2000)
    picture = Image.new("L", (8000, 5000), 200)
    picture.paste(60, (2000, 1000, 4000, 3000))
    dataset = dataset_of([saved(picture, "JPEG")], box=box, size=picture.size)
    assert_frames_the_square(crop_of(dataset, box), (60, 60, 60))
    assert pictures.open_scaled(dataset, 0, lambda size: 0.01).picture.size == (1000, 625)
    assert open_picture(dataset, 0, 160).size == (160, 100)


@pytest.mark.parametrize("size", [(160, 100), UNKNOWN])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(3, Image.Transpose.ROTATE_180), (6, Image.Transpose.ROTATE_90), (8, Image.Transpose.ROTATE_270)],
)
def test_exif_turns_a_picture_upright(orientation, stored, size):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    dataset = dataset_of([saved(photo().transpose(stored), "JPEG", exif=exif)], size=size)
    assert_frames_the_square(crop_of(dataset))


def test_exif_is_ignored_when_the_declared_size_is_the_stored_one():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    assert_frames_the_square(crop_of(dataset_of([saved(photo(), "JPEG", exif=exif)])))


def test_a_file_that_was_resized_after_annotation():
    assert_frames_the_square(crop_of(dataset_of([saved(photo().resize((480, 300)))])))


def test_normalised_coordinates_take_their_size_from_the_picture():
    box = (0.25, 0.2, 0.25, 0.4)
    dataset = dataset_of([saved(photo())], box=box, size=UNKNOWN, normalised=True)
    assert_frames_the_square(crop_of(dataset, box))


@pytest.mark.parametrize(
    "content", [None, b"", b"no picture", saved(photo(), "JPEG")[:700], b"%!PS-Adobe-3.0"]
)
def test_a_missing_or_broken_file_gives_no_picture(content):
    dataset = dataset_of([content])
    assert open_picture(dataset, 0, 64) is None
    assert crop_of(dataset).pixels is None


def test_the_pixel_limit(monkeypatch):
    monkeypatch.setattr(pictures, "MAX_PIXELS", 160 * 100 - 1)
    assert open_picture(dataset_of([saved(photo())]), 0, 64) is None


def test_a_dark_scene_is_brightened_but_not_a_dark_object():
    night = crop_of(dataset_of([saved(photo((40, 20, 20), ground=(15, 15, 15)))]))
    assert night.brightened and colour_at(night.pixels, 0.5, 0.5)[0] > 100
    assert colour_at(night.thumbnail, 0.5, 0.5) == [40, 20, 20]
    assert_frames_the_square(crop_of(dataset_of([saved(photo((10, 10, 10)))])), (10, 10, 10))


coordinates, lengths = st.floats(-300, 300), st.floats(0, 500)


@given(st.tuples(coordinates, coordinates, lengths, lengths), st.sampled_from([(160, 100), None]))
def test_a_window_is_square_and_holds_its_box(box, size):
    dataset = dataset_of([saved(photo())])
    left, top, width, height = window_round(dataset, box, size)
    assert width == height > 0
    assert left - 1e-6 <= box[0] and box[0] + box[2] <= left + width + 1e-6
    assert top - 1e-6 <= box[1] and box[1] + box[3] <= top + height + 1e-6
    assert crop_of(dataset, box).pixels.shape == (64, 64, 3)


def test_an_image_is_read_once_and_the_cache_stays_within_its_bytes(monkeypatch):
    monkeypatch.setattr(crops, "_cache", crops.LRUCache(100_000, lambda crop: crop.bytes))
    dataset = dataset_of([saved(photo())])
    framings = [Framing(0, (x, 20, 40, 40)) for x in range(40)]
    for _ in range(2):
        cut(dataset, framings[:3], 64)
    assert dataset.pictures.reads == 1
    assert len(cut(dataset, framings, 64)) == 40
    assert 0 < sum(crop.pixels.nbytes for crop in crops._cache.values()) <= 100_000


def columns_of(mask):
    return np.array([mask["counts"]], object), np.array([mask["size"]])


@pytest.mark.parametrize("normalised", [False, True])
def test_the_outline_of_a_ring_is_two_circles(normalised):
    y, x = np.indices((200, 300)) + 0.5
    distance = np.hypot(x - 170, y - 90)
    mask = rle.encode(np.asfortranarray((distance < 60) & (distance > 25), np.uint8))
    unit = np.array([300, 200] if normalised else [1, 1])
    shapes = Masks(rle.toBbox([mask]) / np.tile(unit, 2), rle.area([mask]), *columns_of(mask), normalised)
    radii = sorted((np.hypot(*(line * unit - (170, 90)).T) for line in shapes.outline(0, (40, 40))), key=max)
    assert [radius.tolist() for radius in radii] == [
        approx([expected] * len(radius), abs=1) for expected, radius in zip((25, 60), radii, strict=True)
    ]


@given(st.integers(0, 2**32), st.integers(1, 60), st.integers(1, 60), st.sampled_from([0.02, 0.5, 1]))
def test_an_outline_at_full_detail_encloses_the_masks_pixels(seed, height, width, share):
    pixels = np.random.default_rng(seed).random((height, width)) < share
    mask = rle.encode(np.asfortranarray(pixels, np.uint8))
    centres = np.indices((width, height)).T.reshape(-1, 2) + 0.5
    inside = np.zeros(len(centres), bool)
    for line in Masks(rle.toBbox([mask]), rle.area([mask]), *columns_of(mask)).outline(0, (width, height)):
        inside ^= Path(line).contains_points(centres)
    assert inside.reshape(height, width).tolist() == pixels.tolist()


def test_a_pictures_features_do_not_depend_on_its_company():
    red, black = photo(), Image.new("RGB", (1, 1))
    together = look_alike_features([black, red])
    assert np.isfinite(together).all()
    assert together[1] == approx(look_alike_features([red])[0])
    assert look_alike_features([]).shape == (0, together.shape[1])
