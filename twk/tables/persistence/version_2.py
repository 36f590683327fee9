"""Version 2 of the model format: the JSON key of every saved field.

The keys (on the left) are frozen, because users' files contain them. When a field is renamed, change only its name on
the right. A new field needs one line here, and a default that gives files without the key their earlier behavior.
docs/model-format.md describes the values.
"""

from typing import Any

from twk.algorithms.row_base import NearestCentre
from twk.algorithms.tolerance import ToleranceRule
from twk.algorithms.twkm import SupportRule
from twk.stages.confidence.posterior import CenterPosterior
from twk.stages.graph.cell_graph import GraphEmbedding
from twk.stages.graph.mixture import MixtureComponents
from twk.stages.graph.posterior import MixturePosterior
from twk.stages.graph.predictor import GraphPredictor
from twk.stages.grid.geometry import GridGeometry
from twk.stages.grid.predictor import AdaptiveGridPredictor, GridPredictor, PublishedGridPredictor
from twk.tables.persistence.json_codec import JsonCodec, KeyMap
from twk.tables.preprocessing.features import (
    CategoricalFeature,
    NumericFeature,
    OrdinalFeature,
    SphereFeature,
    VectorFeature,
)
from twk.tables.preprocessing.imputer import MixtureImputer
from twk.tables.preprocessing.preprocessor import Preprocessor
from twk.tables.preprocessing.recipe import Recipe
from twk.tables.preprocessing.scaling import ColumnScaler

VERSION = 2

MODEL_KEYS = {
    "algorithm": "algorithm",
    "n_clusters": "n_clusters",
    "names": "names",
    "settings": "settings",
    "recipe": "recipe",
    "preparation": "preprocessor",
    "rule": "rule",
}
"""The top-level keys, for the fields of `twk.tables.saved.SavedModel`."""

_COLUMN_FEATURE_KEYS = {"column": "column", "transform": "transform", "weight": "weight"}

_GRID_PREDICTOR_KEYS = {
    "layout": "geometry",
    "index": "cell_coordinates",
    "labels": "labels",
    "regions": "regions",
    "centres": "centers",
    "cores": "core_means",
    "reaches": "outlier_squared_radii",
    "posterior": "posterior",
    "min_confidence": "min_confidence",
}

KEY_MAPS: dict[type, KeyMap] = {
    Recipe: {
        "columns": "columns",
        "label": "label",
        "scaling": "scaling",
        "missing": "missing",
        "as_categories": "as_categories",
        "transforms": "transforms",
        "weights": "weights",
        "missing_codes": "missing_codes",
    },
    Preprocessor: {"features": "features", "fills": "imputes_missing", "imputer": "imputer"},
    NumericFeature: {
        **_COLUMN_FEATURE_KEYS,
        "unit": "unit",
        "decimal": "decimal",
        "missing_codes": "missing_codes",
        "fill": "fill_value",
        "scale": "scaler",
    },
    CategoricalFeature: {
        **_COLUMN_FEATURE_KEYS,
        "missing_codes": "missing_codes",
        "fill": "fill_value",
        "categories": "categories",
        "binary": "is_binary",
    },
    OrdinalFeature: {**_COLUMN_FEATURE_KEYS, "levels": "levels", "non_answers": "non_answers", "scale": "scaler"},
    VectorFeature: {**_COLUMN_FEATURE_KEYS, "size": "size", "spread": "scale"},
    SphereFeature: {
        "latitude": "latitude",
        "longitude": "longitude",
        "transform": "transform",
        "weight": "weight",
        "centre": "center",
        "spread": "scale",
    },
    MixtureImputer: {"weights": "weights", "means": "means", "variances": "variances"},
    ColumnScaler: {"centre": "center", "spread": "scale", "log_unit": "log_unit"},
    CenterPosterior: {"variances": "variances", "dimension": "dimension"},
    NearestCentre: {"centres": "centres", "posterior": "posterior"},
    SupportRule: {"centres": "centres", "margin": "margin", "reach": "core_radius", "posterior": "posterior"},
    ToleranceRule: {
        "centres": "centres",
        "beta": "beta",
        "alpha": "alpha",
        "metric": "metric",
        "metrics": "metrics",
        "power": "power",
        "whitening": "whitening",
        "defer": "defer",
        "anchors": "anchors",
        "anchor_labels": "anchor_labels",
        "posterior": "posterior",
    },
    GridGeometry: {
        "size": "size",
        "origin": "origin",
        "scales": "scales",
        "axes": "axes",
        "ring": "ring_width",
        "ends": "upper_bounds",
    },
    AdaptiveGridPredictor: _GRID_PREDICTOR_KEYS,
    PublishedGridPredictor: {**_GRID_PREDICTOR_KEYS, "cores": None},
    GraphPredictor: {
        **_GRID_PREDICTOR_KEYS,
        "closeness": "core_squared_radii",
        "by_centres": "is_center_based",
        "mixture": "mixture",
    },
    MixturePosterior: {"embedding": "embedding", "components": "components"},
    GraphEmbedding: {"origin": "origin", "axes": "axes"},
    MixtureComponents: {"means": "means", "precisions": "precisions", "log_peaks": "log_peaks"},
}


def _select_grid_predictor_type(encoded: dict[str, Any]) -> type:
    return PublishedGridPredictor if encoded.get("cores") is None else AdaptiveGridPredictor


CODEC = JsonCodec(KEY_MAPS, subclass_selectors={GridPredictor: _select_grid_predictor_type})
