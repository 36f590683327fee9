"""Views whose axes are columns of the table, labeled in the columns' own units."""

from dataclasses import replace

import numpy as np

from twk.analysis.projection.view import Axis, ProjectedView, compute_column_ranges, sample_row_indices
from twk.kernels.arrays import Floats
from twk.tables import OutputFeature, PreparedData
from twk.tables.preprocessing.column_groups import find_coordinate_pairs

_ROUNDING_TOLERANCE = 1e-6
_MIN_LONGITUDE_SCALE = 0.3
_MAX_SHIFTED_WIDTH_RATIO = 0.6


def build_strip_view(key: str, prepared: PreparedData) -> ProjectedView:
    """Plot the only feature against random jitter."""

    def transform(points: Floats) -> Floats:
        return np.column_stack([points[:, 0], np.full(len(points), 0.5)])

    X = prepared.X
    points = np.column_stack([X[:, 0], np.random.default_rng(0).random(len(X))])
    note = "One column: rows are spread upwards only to keep them apart."
    return ProjectedView(
        key, X, points, (_build_axis(prepared.preprocessor.outputs[0], X[:, 0]), Axis("")), transform, note, (0,)
    )


def build_column_view(key: str, prepared: PreparedData, feature_indices: tuple[int, ...], note: str) -> ProjectedView:
    """Plot the features `feature_indices`. A latitude and a longitude are swapped so that longitude runs along x."""
    outputs = [prepared.preprocessor.outputs[index] for index in feature_indices]
    if len(outputs) == 2 and all(output.transform == "sphere" for output in outputs):
        return build_geographic_view(key, prepared, note)
    sample = prepared.X[sample_row_indices(prepared.X)]
    sorted_values = {
        output.column: output.scaler.inverse_transform(np.sort(sample[:, index]))
        for index, output in zip(feature_indices, outputs, strict=True)
        if output.scaler
    }
    if tuple(output.column for output in outputs) in find_coordinate_pairs(sorted_values):
        feature_indices = feature_indices[::-1]

    def transform(points: Floats) -> Floats:
        return points.T[list(feature_indices)].T

    axes = tuple(_build_axis(prepared.preprocessor.outputs[index], prepared.X[:, index]) for index in feature_indices)
    return ProjectedView(key, prepared.X, transform(prepared.X), axes, transform, note, feature_indices)


def build_geographic_view(key: str, prepared: PreparedData, note: str) -> ProjectedView:
    """Plot the preprocessor's sphere feature in an equirectangular projection that is true to scale at its center."""
    sphere = prepared.preprocessor.sphere
    assert sphere is not None
    features = prepared.preprocessor.get_output_slice(sphere)
    longitude_scale = max(np.cos(np.radians(sphere.center[0])), _MIN_LONGITUDE_SCALE)
    sample_longitudes = sphere.to_degrees(prepared.X[sample_row_indices(prepared.X), features])[1]
    low, high = compute_column_ranges(np.column_stack([sample_longitudes, sample_longitudes % 360]))
    standard_width, shifted_width = high - low
    # Rows around the antimeridian are drawn from 0 to 360 degrees, so that they are not split between the two sides.
    first_longitude = 0 if shifted_width < _MAX_SHIFTED_WIDTH_RATIO * standard_width else -180

    def transform(points: Floats) -> Floats:
        latitudes, longitudes = sphere.to_degrees(points[:, features])
        return np.array([((longitudes - first_longitude) % 360 + first_longitude) * longitude_scale, latitudes]).T

    axes = (
        Axis(sphere.longitude, lambda x: x / longitude_scale, tick_limits=(first_longitude, first_longitude + 360)),
        Axis(sphere.latitude, lambda y: y, tick_limits=(-90, 90)),
    )
    return ProjectedView(key, prepared.X, transform(prepared.X), axes, transform, note)


def _build_axis(output: OutputFeature, values: Floats) -> Axis:
    scaler = output.scaler
    if output.category is not None:
        return Axis(output.name, categories={0.0: "no", float(values.max()) or 1.0: "yes"})
    if scaler is None:
        return Axis(f"{output.name} (scaled)")
    if output.levels:
        positions = scaler.transform(np.arange(len(output.levels), dtype=float))
        return Axis(output.name, categories=dict(zip(positions.tolist(), output.levels, strict=True)))
    if scaler.log_unit is None:
        return Axis(output.name, scaler.inverse_transform)
    axis = Axis(f"{output.name} (log scale)", scaler.inverse_transform)
    has_negative_values = values.min() < scaler.transform(np.zeros(1))[0] - _ROUNDING_TOLERANCE
    return axis if has_negative_values else replace(axis, tick_limits=(0, axis.tick_limits[1]))
