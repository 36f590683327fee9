"""Thumbnails of the gallery's datasets, colored by true label."""

from dataclasses import replace
from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from twk.analysis.projection import project_rows
from twk.figures import palette
from twk.figures.raster import OPACITY_LEVEL_COUNT, encode_png
from twk.samples.gallery import SampleDataset
from twk.tables import prepare

# About twice the displayed size, so that downscaling antialiases the dots.
_WIDTH = 200
_HEIGHT = 130
_MAX_GENERATED_ROWS = 2_500
_LARGE_DOT_ROW_LIMIT = 900


@cache
def render_thumbnail(sample: SampleDataset) -> str:
    """Render a scatter plot of `sample` as a PNG data URL."""
    if sample.generator_params and sample.generator_params.n_rows > _MAX_GENERATED_ROWS:
        sample = replace(sample, generator_params=replace(sample.generator_params, n_rows=_MAX_GENERATED_ROWS))
    table = sample.load_table()
    prepared = prepare(table, sample.build_recipe(table))
    assert prepared.true_labels is not None
    view = project_rows(prepared)
    low, high = view.bounds
    scale = min((_WIDTH, _HEIGHT) / (high - low))
    pixel_points = (view.points - (low + high) / 2) * (scale, -scale) + (_WIDTH / 2, _HEIGHT / 2)
    radius = 2 if len(pixel_points) < _LARGE_DOT_ROW_LIMIT else 1
    opaque_level = OPACITY_LEVEL_COUNT - 1

    image = Image.new("I", (_WIDTH, _HEIGHT))
    canvas = ImageDraw.Draw(image)
    for point, label in zip(pixel_points.tolist(), prepared.true_labels.tolist(), strict=True):
        canvas.circle(point, radius, fill=(label + 1) * OPACITY_LEVEL_COUNT + opaque_level)
    return encode_png(np.asarray(image), [palette.NEUTRAL, *palette.list_cluster_colors(len(prepared.class_names))])
