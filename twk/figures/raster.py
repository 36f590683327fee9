"""Encoding of binned rows as a PNG."""

from base64 import b64encode
from collections.abc import Sequence
from io import BytesIO

import numpy as np
from PIL import Image, ImageColor

from twk.figures.palette import NEUTRAL
from twk.kernels.arrays import Bools, Ints

OPACITY_LEVEL_COUNT = 8
"""Few levels keep the PNG small."""

_SATURATING_QUANTILE = 0.95
"""Pixels whose row count is above this quantile are opaque."""
_MIN_OPACITY = 0.5
_SPARSE_INTENSITY = 0.6
"""The intensity of every pixel when almost none holds two rows."""
_LARGE_DOT_PIXEL_LIMIT = 20_000
"""With at most this many occupied pixels, a dot is 3 pixels wide instead of 2."""
_DIMMING_FACTOR = 0.5
_MAX_PALETTE_SIZE = 256


def render_raster(counts: Ints, codes: Ints, is_dimmed: Bools, colors: Sequence[str]) -> str:
    """Render binned rows. A pixel takes the color of one of its rows, and its opacity increases with the row count.

    Parameters
    ----------
    counts : ndarray of shape (height, width)
        The number of rows in each pixel.
    codes : ndarray of shape (n_occupied_pixels,)
        Indices into `colors`, in row-major order. -1 selects `NEUTRAL`.
    is_dimmed : ndarray of shape (n_occupied_pixels,)
        The pixels to draw at reduced opacity.
    colors : sequence of str

    Returns
    -------
    str
        A PNG data URL.
    """
    is_occupied = counts > 0
    log_counts = np.log(counts[is_occupied], dtype=np.float32)
    saturation = np.quantile(log_counts, _SATURATING_QUANTILE)
    intensity = np.minimum(log_counts / saturation, 1) if saturation else _SPARSE_INTENSITY
    opacity = (_MIN_OPACITY + (1 - _MIN_OPACITY) * intensity) * np.where(is_dimmed, _DIMMING_FACTOR, 1)
    image = np.zeros(counts.shape, np.int32)
    image[is_occupied] = np.rint(opacity * (OPACITY_LEVEL_COUNT - 1)) + (codes + 1) * OPACITY_LEVEL_COUNT
    # Each pixel spreads into empty neighbors, so that an isolated row is a visible dot while dense areas stay sharp.
    for _ in range(1 if len(codes) > _LARGE_DOT_PIXEL_LIMIT else 2):
        image[:, 1:] = np.where(image[:, 1:] == 0, image[:, :-1], image[:, 1:])
        image[1:] = np.where(image[1:] == 0, image[:-1], image[1:])
        image = image[::-1, ::-1] if len(codes) <= _LARGE_DOT_PIXEL_LIMIT else image
    return encode_png(image, (NEUTRAL, *colors))


def encode_png(codes: Ints, colors: Sequence[str]) -> str:
    """Encode an indexed image as a PNG data URL.

    Parameters
    ----------
    codes : ndarray of shape (height, width)
        ``color_index * OPACITY_LEVEL_COUNT + opacity_level`` for each pixel.
    colors : sequence of str

    Returns
    -------
    str
    """
    alphas = np.linspace(0, 255, OPACITY_LEVEL_COUNT)
    rgba_palette = np.array([(*ImageColor.getrgb(color), alpha) for color in colors for alpha in alphas], np.uint8)
    if len(rgba_palette) <= _MAX_PALETTE_SIZE:
        image = Image.fromarray(codes.astype(np.uint8))
        image.putpalette(rgba_palette.tobytes(), "RGBA")
    else:
        image = Image.fromarray(rgba_palette[codes])
    buffer = BytesIO()
    image.save(buffer, "png", compress_level=1)
    return "data:image/png;base64," + b64encode(buffer.getvalue()).decode()
