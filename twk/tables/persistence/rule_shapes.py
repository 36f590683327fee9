"""Diagnosis of a saved rule that its predictor rejected, in terms of the file's keys."""

from collections.abc import Iterator
from typing import Any

from twk.steps.regions import CORE
from twk.tables.persistence.json_codec import CONVERSION_ERRORS, DecodeError

type _Shape = tuple[int, ...]


def find_shape_error(encoded_rule: Any, n_features: int, n_clusters: int) -> DecodeError | None:
    """Find the first array of a rule that has the wrong shape.

    Parameters
    ----------
    encoded_rule : JSON value
        The ``rule`` of a document in the current format.
    n_features, n_clusters : int
        The model's dimensions.

    Returns
    -------
    DecodeError or None
        An error that names the key and both shapes, or None if the defect is not a shape.
    """
    try:
        for key_path, expected_shape in _iter_expected_shapes(encoded_rule, n_features, n_clusters):
            shape = _get_shape(encoded_rule, key_path)
            if shape is not None and shape != expected_shape:
                return DecodeError(f"rule.{key_path}", f"has shape {shape}; expected {expected_shape}")
    except CONVERSION_ERRORS:
        pass  # The rule is too malformed for its shapes to be compared.
    return None


def _iter_expected_shapes(rule: Any, n_features: int, n_clusters: int) -> Iterator[tuple[str, _Shape]]:
    yield "centres", (n_clusters, n_features)
    if "whitening" in rule:
        yield "whitening", (rule["whitening"]["shape"][0], n_features)
    if _get_shape(rule, "anchor_labels") is not None:
        anchor_count = len(rule["anchor_labels"]["values"])
        yield "anchor_labels", (anchor_count,)
        yield "anchors", (anchor_count, n_features)
    if "layout" in rule:
        yield from _iter_expected_grid_shapes(rule, n_features, n_clusters)


def _iter_expected_grid_shapes(rule: Any, n_features: int, n_clusters: int) -> Iterator[tuple[str, _Shape]]:
    is_projected = _get_shape(rule, "layout.axes") is not None
    axis_count = len(rule["layout"]["scales"]["values"]) if is_projected else n_features
    coordinate_count = axis_count + 1 if is_projected else axis_count  # A projected grid adds a radial coordinate.
    cell_count = len(rule["labels"]["values"])
    yield "layout.origin", (n_features,)
    yield "layout.scales", (axis_count,)
    yield "layout.axes", (axis_count, n_features)
    yield "layout.ends", (n_features,)
    yield "labels", (cell_count,)
    yield "index", (cell_count, coordinate_count)
    yield "regions", (cell_count,)
    yield "cores", (list(rule["regions"]["values"]).count(CORE), n_features)
    yield "reaches", (n_clusters,)
    yield "closeness", (n_clusters,)


def _get_shape(rule: Any, key_path: str) -> _Shape | None:
    """Return the shape of the array at `key_path`, or None if it is absent or null."""
    value = rule
    for key in key_path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return None if value is None else tuple(value["shape"])
